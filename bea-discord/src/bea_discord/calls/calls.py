"""Joining and leaving. She has one voice, so she is in one call at most."""

from typing import TYPE_CHECKING

import anyio
import hikari
from anyio.abc import TaskGroup

import bea
from bea_discord.access import Access
from bea_discord.places import TO_CALL, Place, Places, cure_for
from bea_discord.voice import CallVoice

if TYPE_CHECKING:
    from bea_discord.calls.call import Call

_JOIN_SECONDS = 25.0


class Calls:
    """This holds the call that she is in, and takes requests to join or leave one at a time."""

    def __init__(
        self, bot: hikari.GatewayBot, host: bea.Host, access: Access, places: Places, tasks: TaskGroup
    ) -> None:
        self._bot = bot
        self._host = host
        self._access = access
        self._places = places
        self._tasks = tasks
        self._joining = anyio.Lock()
        self.current: Call | None = None
        bot.subscribe(hikari.VoiceStateUpdateEvent, self._on_state)

    def is_private(self, place: Place) -> bool:
        """Tell whether a place is private right now, either in itself or because she is in a private call there."""
        call = self.current
        return self._access.is_private(place) or bool(call and call.private and call.place.id == place.id)

    async def join(self, channel: int, private: bool | None = None) -> "Call":
        """Unless told, a call is as private as its channel, or stays as it is. Raises BeaError."""
        place = await self._places.find(channel)
        persona = self._host.config.persona
        if not place.is_voice:
            raise bea.BeaError(f"{place.name} is not a voice channel.")
        if not self._access.may_call(place):
            raise bea.BeaError(
                f"{place.name} is off for {persona.object}. See /mode and skills.discord.allowed_channels."
            )
        if missing := self._places.missing(place, TO_CALL):
            raise bea.BeaError(cure_for(missing, place.name, self._host))
        if await self._host.find(CallVoice) is None:
            raise bea.BeaError("Calls need the voice skill. Install bea-voice, and run `bea plugins enable voice`.")
        await bea.import_in_thread("bea_discord.calls.call")  # the codecs and ciphers are slow to load
        from bea_discord.calls.call import Call

        async with self._joining:
            call = self.current
            if call and call.place.id == channel:
                if private is not None:
                    call.set_private(private)
            else:
                await self.leave()
                private = self._access.is_private(place) if private is None else private
                call = self.current = Call(self._bot, self._host, self._access, self._places, place, private)
                self._tasks.start_soon(self._run, call)
            with anyio.move_on_after(_JOIN_SECONDS):
                while not (call.connection.established or call.over.is_set()):
                    await call.connection.changed.wait()
            if not call.connection.established:
                await self.leave()
                raise bea.BeaError(f"{persona.name} could not join {place.name}. {call.connection.fault}".strip())
            return call

    async def leave(self) -> None:
        if call := self.current:
            call.end()
            await call.over.wait()

    async def _run(self, call: "Call") -> None:
        try:
            await call.run()
        except* bea.BeaError as group:  # text goes on
            self._host.notify(f"{self._host.config.persona.name} left a Discord call. {group.exceptions[0]}")
        finally:
            self.current = None

    async def _on_state(self, event: hikari.VoiceStateUpdateEvent) -> None:
        if self.current and event.guild_id == self.current.connection.guild:
            self.current.update_people()
