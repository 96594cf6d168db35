"""Her seat in a voice channel: asking the main gateway for it, and keeping it through moves and faults."""

from collections.abc import Callable
from typing import NoReturn

import anyio
import hikari

import bea
from bea_discord.calls.hearing import Counts, Sound
from bea_discord.calls.link import ClosedError, DeafError, Link
from bea_discord.calls.protocol.signalling import Ticket

_TICKET_SECONDS = 10.0
_NEWS_SECONDS = 2.0
_MOVED_OR_REMOVED = (4014, 4022)
_RATE_LIMITED = 4021
_TRIES = 5
_FIRST_PATIENCE = 100  # frames, so two seconds of speech


class Seat:
    """Attributes:
    channel: where she is, or is going. A moderator can change it.
    seated: whether audio has ever flowed.
    fault: the last reason to join again.
    """

    def __init__(self, bot: hikari.GatewayBot, host: bea.Host, guild: int, channel: int, sound: Sound) -> None:
        self._bot = bot
        self._host = host
        self._sound = sound
        self._user = 0
        self._session = ""
        self._server: tuple[str, str] | None = None
        self._stepping_out = False
        self._patience = _FIRST_PATIENCE
        self._failures = 0
        self._link: Link | None = None
        self._link_scope = anyio.CancelScope()
        self._scope = anyio.CancelScope()
        self.guild = guild
        self.channel = channel
        self.changed = bea.Signal()
        self.counts = Counts()
        self.seated = False
        self.rejoins = 0
        self.fault = ""

    def describe(self) -> str:
        counts, code = self.counts, self._link.signalling.keys.privacy_code if self._link else ""
        frames = f"Frames: {counts.heard:,} heard, {counts.lost:,} lost, {counts.unreadable:,} unreadable"
        parts = [
            f"{frames}, {counts.sent:,} sent.",
            f"Rejoins: {self.rejoins}. {self.fault}" * bool(self.rejoins),
            f"Privacy code: {code}." * bool(code),
        ]
        return " ".join(filter(None, parts))

    async def keep(self) -> None:
        """Return when she is removed from the call, or gives up."""
        self._bot.subscribe(hikari.VoiceStateUpdateEvent, self._on_state)
        self._bot.subscribe(hikari.VoiceServerUpdateEvent, self._on_server)
        try:
            with self._scope:
                await self._host.stay_connected("the call", self._attempt)
        finally:
            with anyio.move_on_after(1, shield=True):
                await self._step_out()
            self._bot.unsubscribe(hikari.VoiceStateUpdateEvent, self._on_state)
            self._bot.unsubscribe(hikari.VoiceServerUpdateEvent, self._on_server)

    async def _on_state(self, event: hikari.VoiceStateUpdateEvent) -> None:
        state = event.state
        if (state.guild_id, state.user_id) != (self.guild, event.shard.get_user_id()):
            return
        if state.channel_id is not None:
            self._user, self._session, self.channel = state.user_id, state.session_id, state.channel_id
        elif self._session:
            self._session = ""
            if not self._stepping_out:
                self._scope.cancel()
        self.changed.ring()

    async def _on_server(self, event: hikari.VoiceServerUpdateEvent) -> None:
        """With no endpoint, the old server is gone and the next is not chosen yet."""
        if event.guild_id != self.guild:
            return
        self._server = (event.raw_endpoint, event.token) if event.raw_endpoint else None
        self._link_scope.cancel()
        self.changed.ring()

    async def _attempt(self, connected: Callable[[], None]) -> None:
        def came_up() -> None:
            self.seated, self._failures = True, 0
            self.changed.ring()
            connected()

        try:
            await self._sit(came_up)
        except* Exception as group:
            error: Exception = group
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            self._note(error)
            raise error from None

    def _note(self, error: Exception) -> None:
        self.fault = str(error)
        self.rejoins += 1
        self._failures += 1
        if isinstance(error, DeafError):  # it may be one person's broken client, which no rejoining mends
            self._patience *= 4
        if self._failures >= _TRIES or (isinstance(error, ClosedError) and error.code == _RATE_LIMITED):
            self._host.notify(f"She gave up on a Discord call. {self.fault}")
            self._scope.cancel()

    async def _sit(self, connected: Callable[[], None]) -> NoReturn:
        me = self._bot.get_me()
        if me and self._bot.cache.get_voice_state(self.guild, me.id):  # Discord gives no ticket to someone seated
            await self._step_out()
        self._server = None
        await self._bot.update_voice_state(self.guild, self.channel, self_mute=False, self_deaf=False)
        while True:
            ticket = await self._ticket()
            tls = not self._host.settings.api_url.startswith("http:")
            self._link = Link(ticket, self._sound, self.counts, tls=tls, patience=self._patience)
            with anyio.CancelScope() as self._link_scope:
                try:
                    await self._link.run(connected)
                except* ClosedError as closed:
                    if getattr(closed.exceptions[0], "code", 0) in _MOVED_OR_REMOVED:
                        await anyio.sleep(_NEWS_SECONDS)  # the main gateway will say which, and so end this wait
                    raise

    async def _ticket(self) -> Ticket:
        with anyio.move_on_after(_TICKET_SECONDS):
            while not (self._server and self._session):
                await self.changed.wait()
            (endpoint, token), self._server = self._server, None
            return Ticket(self.guild, self.channel, self._user, self._session, endpoint, token)
        raise bea.BeaError("Discord gave her no seat. The channel may be full.")

    async def _step_out(self) -> None:
        self._stepping_out = True
        try:
            await self._bot.update_voice_state(self.guild, None)
            with anyio.move_on_after(_NEWS_SECONDS):
                while self._session:
                    await self.changed.wait()
        except (hikari.HikariError, OSError):
            pass  # the gateway is down, and Discord drops her by itself
        finally:
            self._stepping_out, self._session = False, ""
