"""A call: the people in it, and the room of bea-voice in which she hears and answers them."""

import contextlib
from typing import TYPE_CHECKING

import anyio
import hikari

import bea
from bea_discord.access import Access
from bea_discord.calls import opus
from bea_discord.calls.voice_connection import VoiceConnection
from bea_discord.places import Place, Places
from bea_discord.voice import CallVoice

if TYPE_CHECKING:
    from bea_voice import Room

_LATENCY_SECONDS = 0.12  # one frame here, and a guess at the network and the listener's own buffer


class Call:
    """A call passes audio between the voice connection and a room of the voice skill, for the people whom she hears."""

    def __init__(
        self, bot: hikari.GatewayBot, host: bea.Host, access: Access, places: Places, place: Place, private: bool
    ) -> None:
        assert place.guild
        self._bot = bot
        self._host = host
        self._access = access
        self._places = places
        self._room: Room | None = None
        self._people: dict[int, bea.Author] = {}
        self._scope = anyio.CancelScope()
        self._changed = bea.Signal()
        self.connection = VoiceConnection(bot, host, place.guild, place.id, self)
        self.place = place
        self.private = private
        self.over = anyio.Event()

    @property
    def names(self) -> list[str]:
        return [person.name for person in self._people.values()]

    @property
    def manner(self) -> str:
        return "in private" if self.private else "on air"

    async def run(self) -> None:
        try:
            with self._scope:
                async with anyio.create_task_group() as tasks:
                    self.update_people()
                    tasks.start_soon(self._keep_room)
                    tasks.start_soon(self._follow_moves)
                    tasks.start_soon(self._leave_when_alone)
                    await self.connection.keep()
                    self.end()
        finally:
            self.over.set()
            self.connection.changed.ring()

    def end(self) -> None:
        self._scope.cancel()

    def set_private(self, private: bool) -> None:
        if private != self.private:
            self.private = private
            self._close_room()

    def update_people(self) -> None:
        """Look again at whom she hears. Call it whenever someone comes, goes or opts out."""
        authors = (self._access.author(member) for member in self._members())
        people = {int(author.id): author for author in authors if self._access.hears(author)}
        if self._room:
            for user in self._people.keys() - people.keys():
                self._room.leave(self._people[user])
            for person in people.values():
                self._room.hear(person, b"")  # she counts those who have not spoken, too
        self._people = people
        self._changed.ring()

    def listens_to(self, user: int) -> bool:
        return user in self._people

    def hear(self, user: int, pcm: bytes) -> None:
        room = self._room_here()
        if room and user in self._people:
            room.hear(self._people[user], pcm)

    def pull(self) -> bytes | None:
        room = self._room_here()
        return room.pull(opus.FRAME_SAMPLES) if room else None

    def _room_here(self) -> "Room | None":
        """Just after a move it is still the old channel's, whose words must not be heard in the new one."""
        return self._room if self.connection.channel == self.place.id else None

    def _members(self) -> list[hikari.Member]:
        """Bots are left out: two that hear each other never stop."""
        states = self._bot.cache.get_voice_states_view_for_channel(self.connection.guild, self.place.id).values()
        return [state.member for state in states if state.member and not state.member.is_bot]

    def _close_room(self) -> None:
        room, self._room = self._room, None
        if room:
            room.close()

    async def _keep_room(self) -> None:
        while True:
            voice = await self._host.find(CallVoice)
            if voice is None:
                await self._host.clock.poll(1)  # it is restarting
                continue
            room = voice.open_room(
                self.place.conversation,
                private=self.private,
                place=self.place.name,
                rate=opus.RATE,
                channels=opus.CHANNELS,
                latency=_LATENCY_SECONDS,
            )
            with contextlib.closing(room):
                self._room = room
                self.update_people()
                await room.wait_closed()
            await anyio.sleep(0.02)

    async def _follow_moves(self) -> None:
        while True:
            while self.connection.channel == self.place.id:
                await self.connection.changed.wait()
            place = await self._places.find(self.connection.channel)
            if not self._access.may_call(place):
                self.end()
                return
            self._close_room()
            # Being dragged elsewhere never puts a call on air.
            self.place = place
            self.private = self.private or self._access.is_private(place)
            self.update_people()

    async def _leave_when_alone(self) -> None:
        seconds = self._access.settings.auto_leave_seconds
        if not seconds:
            return
        while True:
            while self._members():
                await self._changed.wait()
            with self._host.clock.move_on_after(seconds) as waiting:
                while not self._members():
                    await self._changed.wait()
            if waiting.cancelled_caught:
                self.end()
                return
