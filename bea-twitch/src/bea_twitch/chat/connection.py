"""One connection to chat: signing in, staying alive, and writing."""

import secrets
from collections.abc import Awaitable, Callable

import anyio

import bea
from bea_twitch.accounts import Login
from bea_twitch.chat import irc
from bea_twitch.chat.wire import Wire

QUIET_SECONDS = 30.0
_VERDICT_SECONDS = 1.0
_PASSING_REFUSALS = ("msg_ratelimit", "msg_slowmode")


class RefusedError(bea.BeaError):
    """Of the token."""


class Connection:
    def __init__(self, wire: Wire, channel: str, login: Login | None, clock: bea.Clock) -> None:
        self._wire = wire
        self._channel = channel
        self._clock = clock
        self.login = login
        self.nick = login.name if login else f"justinfan{10_000 + secrets.randbelow(90_000)}"
        self.joined = False
        self._quiet_spells = 0
        self._verdict: irc.Line | None = None
        self._judged = bea.Signal()

    async def run(self, joined: Callable[[], None], heard: Callable[[irc.Line], Awaitable[None]]) -> None:
        """Returns when Twitch asks her to reconnect."""
        opening = ["CAP REQ :twitch.tv/tags twitch.tv/commands", f"NICK {self.nick}"]
        if self.login:
            opening.insert(1, f"PASS oauth:{self.login.token}")
        for line in (*opening, f"USER {self.nick} 0 * :{self.nick}", "CAP END"):  # the last two are for plain IRC
            await self._wire.send(line)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._watch)
            await self._read(joined, heard)
            tasks.cancel_scope.cancel()

    async def say(self, text: str, reply_to: str | None) -> None:
        """Twitch answers a message with USERSTATE, or with a NOTICE if it drops it."""
        self._verdict, judged = None, self._judged.next()
        await self._wire.send(irc.privmsg(self._channel, text, reply_to))
        with anyio.move_on_after(_VERDICT_SECONDS):
            await judged.wait()
        self._raise_if_dropped()

    def _raise_if_dropped(self) -> None:
        if self._verdict and self._verdict.command == "NOTICE":
            passing = self._verdict.tags["msg-id"] in _PASSING_REFUSALS
            raise bea.DeliveryError(f"Twitch says: {self._verdict.text}", retry_after=30, final=not passing)

    async def _read(self, joined: Callable[[], None], heard: Callable[[irc.Line], Awaitable[None]]) -> None:
        while True:
            for raw in (await self._wire.receive()).split("\n"):
                line, self._quiet_spells = irc.parse(raw.removesuffix("\r")), 0
                match line.command:
                    case "PRIVMSG" | "USERNOTICE" | "CLEARMSG" | "CLEARCHAT":
                        await heard(line)
                    case "PING":
                        await self._wire.send(f"PONG :{' '.join(line.parameters)}")
                    case "001":
                        await self._wire.send(f"JOIN #{self._channel}")
                    case "366" | "ROOMSTATE":
                        self.joined = True
                        joined()
                    case "NOTICE" | "USERSTATE":
                        self._note(line)
                    case "RECONNECT":
                        return

    def _note(self, line: irc.Line) -> None:
        if line.command == "NOTICE" and not self.joined:
            if line.tags.get("msg-id") in ("msg_channel_suspended", "msg_banned"):
                raise bea.BeaError(f"Twitch will not let her into #{self._channel}: {line.text}")
            if line.text.startswith(("Login ", "Improperly formatted auth")):
                raise RefusedError("Twitch refused her token.")
        if line.command == "USERSTATE" or line.tags.get("msg-id", "").startswith("msg_"):
            self._verdict = line
            self._judged.ring()

    async def _watch(self) -> None:
        while True:
            await self._clock.sleep(QUIET_SECONDS)
            if not self.joined:  # Twitch says nothing to a JOIN of a channel that does not exist
                raise bea.BeaError(f"She was not let into #{self._channel}. Check skills.twitch.channel.")
            self._quiet_spells += 1
            if self._quiet_spells == 2:
                await self._wire.send("PING :bea")
            elif self._quiet_spells > 2:
                raise bea.BeaError("Twitch has gone silent.")
