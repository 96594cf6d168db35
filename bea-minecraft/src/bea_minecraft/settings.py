"""The skill's settings."""

from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

import attrs

import bea

_USUAL_PORT = 25565


class ServerAddress(NamedTuple):
    """A game server listens here."""

    host: str
    port: int


@attrs.frozen
class MinecraftSettings:
    """These are the settings under `skills.minecraft`."""

    server: str = bea.setting("", "The Java Edition server that her headless body joins, as `host` or `host:port`.")
    server_url: str = bea.setting(
        "", "The BeaCraft mod's address, such as `ws://127.0.0.1:8080`, if `server` is empty."
    )
    username: str = bea.setting("Bea", "Her name on an offline-mode server, or a label for her Microsoft sign-in.")
    auth: Literal["offline", "microsoft"] = bea.setting("offline", "How the headless body signs in.")
    version: str = bea.setting("", "The game version to speak. Empty asks the server.")
    view: bool = bea.setting(False, "Serve what the headless body sees, as a browser source.")
    view_port: int = bea.setting(3007, "The view's port, on this machine only.", minimum=0, maximum=65535)
    owner_uuid: str = bea.setting("", "Your player's UUID. It counts only on an online-mode server.")
    trusted_uuids: tuple[str, ...] = bea.setting((), "Players whom she trusts, likewise.")
    guests_may_order_attacks: bool = bea.setting(False, "Let her attack a player on a guest's word, or on her own.")
    guests_may_order_gifts: bool = bea.setting(False, "Let her give items away on a guest's word, or on her own.")
    idle_nudge_seconds: float = bea.setting(30.0, "Idle time before she is reminded to play. 0 for never.", minimum=0)
    commentary_seconds: float = bea.setting(
        20.0, "The least time between her remarks on an action under way. 0 for none.", minimum=0
    )
    build_scripts: bool = bea.setting(True, "Offer `build_script`, which runs her code in a sandbox.")
    system_prompt_path: Path | None = bea.setting(
        None, "A Markdown file on how to play, in place of the built-in text."
    )

    @property
    def address(self) -> ServerAddress:
        try:
            parts = urlsplit("//" + self.server.strip().removeprefix("minecraft://"))
            if parts.hostname and not parts.path.strip("/") and " " not in parts.hostname:
                return ServerAddress(parts.hostname, parts.port or _USUAL_PORT)
        except ValueError:
            pass
        raise bea.ConfigError(
            f"skills.minecraft.server must be a host or host:port, not {self.server}. The mod's goes in server_url."
        )

    def check(self) -> None:
        if self.server:
            _ = self.address  # it raises for a bad one
            if self.auth == "offline" and not _is_player_name(self.username):
                raise bea.ConfigError("skills.minecraft.username may have 3 to 16 letters, digits and underscores.")
        elif not self.server_url:
            raise bea.ConfigError(
                "It needs a server. Run `bea config set skills.minecraft.server HOST:PORT`, "
                "or set skills.minecraft.server_url for the BeaCraft mod."
            )
        elif not self.server_url.startswith(("ws://", "wss://")):
            raise bea.ConfigError("skills.minecraft.server_url begins with ws://. A game server's goes in server.")
        elif not _has_host_and_port(self.server_url):
            raise bea.ConfigError("skills.minecraft.server_url must be an address such as ws://127.0.0.1:8080.")


def _has_host_and_port(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _is_player_name(name: str) -> bool:
    return 3 <= len(name) <= 16 and name.isascii() and name.replace("_", "a").isalnum()
