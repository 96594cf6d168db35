"""From chat's lines to the journal, in order and in batches."""

import contextlib
import re
import secrets
from collections.abc import Sequence

import anyio

import bea
from bea_twitch.channel_events import ANONYMOUS, ChannelEvent
from bea_twitch.chat.irc import Line
from bea_twitch.settings import TwitchSettings

_MAX_WAITING = 20_000
_BATCH = 500
_ACTION = re.compile("\x01ACTION (.*?)\x01?", re.DOTALL)


class Reception:
    """This perceives chat. Its queue outlives a connection, and lets the socket answer pings while the disk is busy."""

    def __init__(self, settings: TwitchSettings, host: bea.Host) -> None:
        self._settings = settings
        self._host = host
        self._conversation = settings.conversation
        self._bots = {name.strip().lower() for name in settings.bots}
        self._arrived, self._arrivals = anyio.create_memory_object_stream[Line](_MAX_WAITING)
        self.nick = ""
        self.has_eventsub = False
        """Then subs, gifts, raids and cheers come from there."""

    async def hear(self, line: Line) -> None:
        await self._arrived.send(line)

    async def run(self) -> None:
        with self._arrived, self._arrivals:
            try:
                while True:
                    first = await self._arrivals.receive()
                    with anyio.CancelScope(shield=True):
                        await self._record([first, *self._waiting(_BATCH)])
            finally:  # Twitch sends nothing twice
                with anyio.move_on_after(3, shield=True), contextlib.suppress(bea.StorageError):
                    await self._record(self._waiting(_MAX_WAITING))

    def _waiting(self, most: int) -> list[Line]:
        count = min(most, self._arrivals.statistics().current_buffer_used)
        return [self._arrivals.receive_nowait() for _ in range(count)]

    async def _record(self, lines: Sequence[Line]) -> None:
        batch: list[bea.Perception] = []
        for line in lines:
            if line.command in ("CLEARMSG", "CLEARCHAT"):
                await self._host.perceive(*batch)
                batch.clear()
                await self._retract(line)
                continue
            try:
                if perception := self._perception(line):
                    batch.append(perception)
            except ValueError as error:
                self._host.log.warning("A line from Twitch was refused: %s.", error)
        await self._host.perceive(*batch)

    async def _retract(self, line: Line) -> None:
        if line.command == "CLEARMSG":
            await self._host.retract(self._conversation, line.tags.get("target-msg-id", ""))
        elif user := line.tags.get("target-user-id") or line.text:
            await self._host.retract(self._conversation, author=f"twitch:{user}")
        else:
            await self._host.retract(self._conversation)

    def _perception(self, line: Line) -> bea.Perception | None:
        id = line.tags.get("id") or secrets.token_hex(8)
        author = self._author(line)
        if line.command == "USERNOTICE" or line.number("bits"):
            channel_event = None if self.has_eventsub else _channel_event(line, id, author)
            return channel_event.perception(self._settings) if channel_event else None
        text = line.text.removesuffix("\U000e0000").strip()  # some clients add that to repeat themselves
        if not text:
            return None
        if action := _ACTION.fullmatch(text):
            text = f"*{action[1]}*"
        mentions_her = f"@{self.nick}" in text.lower() and re.search(rf"(?i)@{re.escape(self.nick)}\b", text)
        return bea.Perception(
            text,
            self._conversation,
            author,
            id=id,
            addressed=bool(mentions_her) or line.tags.get("reply-parent-user-login") == self.nick,
            salience=0 if text.startswith("!") or author.bot else self._settings.chatter_salience,
        )

    def _author(self, line: Line) -> bea.Author:
        tags = line.tags
        login = tags.get("login") or line.nick
        if login == "ananonymousgifter":
            return ANONYMOUS
        is_broadcaster = bool(tags.get("user-id")) and tags["user-id"] == tags.get("room-id")
        is_bot = login in self._bots
        if is_bot:  # they are moderators, and repeat what anyone tells them
            trust = bea.Trust.GUEST
        elif is_broadcaster:
            trust = bea.Trust.OWNER
        elif tags.get("mod") == "1":
            trust = bea.Trust.TRUSTED
        else:
            trust = bea.Trust.GUEST
        return bea.Author("twitch", tags.get("user-id") or login, tags.get("display-name") or login, trust, is_bot)


def _channel_event(line: Line, id: str, who: bea.Author) -> ChannelEvent | None:
    if bits := line.number("bits"):
        is_ours = line.tags.get("source-room-id") in (None, line.tags.get("room-id"))  # not so in a shared chat
        return ChannelEvent("cheer", id, who, bits, line.text) if is_ours else None
    match line.tags.get("msg-id"):
        case "sub" | "resub":
            return ChannelEvent("sub", id, who, line.number("msg-param-cumulative-months"), line.text)
        case "submysterygift":
            return ChannelEvent("gift", id, who, line.number("msg-param-mass-gift-count"))
        case "subgift" if not line.tags.get("msg-param-community-gift-id"):  # else it is one of the above
            return ChannelEvent("gift", id, who, 1, what=line.tags.get("msg-param-recipient-display-name", ""))
        case "raid":
            return ChannelEvent("raid", id, who, line.number("msg-param-viewerCount"))
    return None
