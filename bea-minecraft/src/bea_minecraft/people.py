"""Players as authors, their words as perceptions, and her words as chat."""

import re
from collections.abc import Mapping
from typing import Any
from uuid import UUID

import bea
from bea_minecraft.settings import MinecraftSettings
from bea_minecraft.state import State

GAME = "minecraft:game"
MAX_LINE = 228  # of the game's 256, the rest is for a whisper's command and what `as_chat` may add
_EARSHOT = 6
_WHISPER = re.compile(r"\S+ whispers( to you)?: |\[\S+ -> (me|you)\] ", re.IGNORECASE)
_OWN_WHISPER = re.compile(r"You whisper to |\[(me|you) -> ", re.IGNORECASE)
_UNSENDABLE = re.compile(r"[\x00-\x1f\x7f-\x9f§]")  # the server kicks for these


def game_length(text: str) -> int:
    return len(text.encode("utf-16-le", errors="replace")) // 2


def as_chat(text: str) -> str:
    """A slash would begin a command of the server's, and a hash one of Baritone's."""
    line = _UNSENDABLE.sub(" ", text).strip()
    return f"> {line}" if line.startswith(("/", "#")) else line


class People:
    """This turns chat into perceptions, and trusts a player only where the server proves who they are."""

    def __init__(self, settings: MinecraftSettings, host: bea.Host) -> None:
        self._host = host
        levels = dict.fromkeys(settings.trusted_uuids, bea.Trust.TRUSTED) | {settings.owner_uuid: bea.Trust.OWNER}
        try:
            self._trust = {UUID(text.strip()): level for text, level in levels.items() if text}
        except ValueError:
            raise bea.ConfigError("owner_uuid and trusted_uuids take players' UUIDs, not their names.") from None

    def line(self, chat: Mapping[str, Any], state: State) -> bea.Perception | None:
        text = str(chat["text"]).strip()[:2000]
        player = chat.get("author")
        if not text or (player and player["uuid"] == state.uuid):
            return None
        is_whisper = chat.get("kind") == "whisper" or bool(_WHISPER.match(text) and chat.get("kind") != "player")
        if not player:
            if is_whisper:  # nobody can be answered, but it is no less private
                return bea.Perception(bea.quote(text), "minecraft:whispers", kind="event", private=True, salience=0)
            said = f"The server says {bea.quote(text)}"
            return None if _OWN_WHISPER.match(text) else bea.Perception(said, GAME, kind="event", salience=0)
        uuid = UUID(player["uuid"])
        # An offline-mode server makes a UUID, of version 3, from whatever name is typed.
        is_proven = uuid.version == 4 and state.world.get("online_mode", True) and chat.get("verified", True)
        trust = self._trust.get(uuid, bea.Trust.GUEST) if is_proven else bea.Trust.GUEST
        author = bea.Author("minecraft", str(uuid) if is_proven else self._unproven(uuid), player["name"], trust)
        if is_whisper:
            return bea.Perception(text, f"minecraft:{uuid}", author, private=True, addressed=True, place="a whisper")
        is_close = 0 <= chat.get("distance", -1) <= _EARSHOT
        return bea.Perception(text, GAME, author, addressed=is_close, salience=0.7, place="game chat")

    def _unproven(self, uuid: UUID) -> str:
        """An id to which the core grants nothing, since it takes an author's id on trust."""
        id = str(uuid)
        granted = self._host.config.trust
        while f"minecraft:{id}" in (*granted.owners, *granted.trusted):
            id += "-unproven"
        return id
