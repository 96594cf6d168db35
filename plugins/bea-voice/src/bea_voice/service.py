"""The running voice: its rooms, its engines and its transcriber."""

import os
from collections.abc import AsyncIterator, Container
from contextlib import aclosing, asynccontextmanager

import anyio
from anyio.abc import TaskGroup

import bea
from bea_voice.engines import built_in
from bea_voice.floor import Floor
from bea_voice.listening.hearing import Hearing
from bea_voice.listening.silences import fill_silences
from bea_voice.room import Room
from bea_voice.settings import DEVICE, MICROPHONE, Settings
from bea_voice.speaking.performance import Performance
from bea_voice.speaking.pool import Pool
from bea_voice.web import Web

_MAX_ROOMS = 100


class Service:
    """Others know it as `bea_voice.VoiceService`. No model is fetched or loaded until a room needs it."""

    def __init__(
        self, settings: Settings, host: bea.Host, tasks: TaskGroup, web: Web, ended_turns: Container[str]
    ) -> None:
        self.settings = settings
        self.host = host
        self.tasks = tasks
        self.pool = Pool(settings, host, tasks, built_in(settings, host, tasks, web))
        self.hearing = Hearing(settings, host, tasks, web)
        self.stirred = bea.Signal()
        """A line has come, or a room has closed."""
        self._ended_turns = ended_turns
        self._rooms: list[Room] = []
        self._floors: dict[str, Floor] = {}
        self._errands: set[anyio.CancelScope] = set()
        self._stopped = False

    @property
    def audible(self) -> bool:
        return self.pool.ready and bool(self._outputs(None))

    def open_room(
        self,
        conversation: str,
        *,
        private: bool = False,
        place: str = "",
        rate: int = 48_000,
        channels: int = 1,
        listens: bool = True,
        speaks: bool = True,
        latency: float = 0.0,
    ) -> Room:
        if not all(conversation.partition(":")) or len(conversation) > 200:
            raise bea.BeaError(f"A conversation is written platform:channel, not {bea.clip(conversation, 60)!r}.")
        if not 8000 <= rate <= 192_000 or channels not in (1, 2):
            raise bea.BeaError(f"A room has 1 or 2 channels at 8,000 to 192,000 Hz, not {channels} at {rate:,}.")
        if len(self._rooms) >= _MAX_ROOMS:
            raise bea.BeaError(f"{_MAX_ROOMS} voice rooms are open already. Close one first.")
        audience = conversation if private else bea.PUBLIC
        floor = self._floors.get(audience) or Floor(self.host, self.tasks, self.settings.turns.duck_gain, self._stop)
        room = Room(self, floor, conversation, private, place, rate, channels, listens, speaks, latency)
        if self._stopped:  # its holder sees it closed, and asks for the new service
            room.close()
            return room
        self._rooms.append(room)
        self._floors[audience] = floor
        if speaks and (private or self._is_picked(room)):
            self.pool.warm_soon()
        if listens:
            self.hearing.warm()
            self.tasks.start_soon(room.listen)
            self.tasks.start_soon(fill_silences, room)
        return room

    async def transcribe(self, audio: bytes) -> str:
        if not self._stopped:
            with anyio.CancelScope() as scope:  # or the caller would wait for ever on a model that no longer loads
                self._errands.add(scope)
                try:
                    return await self.hearing.transcribe_file(audio)
                finally:
                    self._errands.discard(scope)
        raise bea.BeaError("The voice skill is restarting. Try again.")

    def forget(self, room: Room) -> None:
        self._rooms = [other for other in self._rooms if other is not room]
        if room.private and not any(other.floor is room.floor for other in self._rooms):
            self._floors.pop(room.audience, None)
        self.stirred.ring()

    def hears(self, conversation: str, private: bool) -> bool:
        outputs = self._outputs(conversation if private else None)
        return any(conversation in (room.conversation, MICROPHONE) for room in outputs)

    async def speak(self, utterance: bea.Utterance) -> bool:
        """False if it has nowhere to play."""
        if not (rooms := self._outputs(utterance.room)):
            return False
        performance = Performance(utterance, rooms, rooms[0].floor, self.host)
        with rooms[0].floor.performing(performance):
            self.stirred.ring()
            await self.pool.engines()
            await performance.play(self.pool)
        return True

    def close(self) -> None:
        self._stopped = True
        for errand in self._errands:
            errand.cancel()
        for room in self._rooms:
            room.close()

    def _is_picked(self, room: Room) -> bool:
        return self.settings.plays_on(room.conversation.partition(":")[0])

    def _outputs(self, private: str | None) -> list[Room]:
        """The leader comes first: a call, then a device, then a browser."""
        rooms = [room for room in self._rooms if room.speaks and room.audience == (private or bea.PUBLIC)]
        rooms = [room for room in rooms if private or self._is_picked(room)]
        return sorted(rooms, key=lambda room: (room.conversation.startswith("web:"), room.conversation == DEVICE))

    def _stop(self, line: bea.Utterance) -> None:
        """`interrupt` ends whichever turn is running and every line, so it is only for when both are this one's."""
        alone = sum(floor.performance is not None for floor in self._floors.values()) == 1
        if line.turn and line.turn not in self._ended_turns and alone:
            self.host.interrupt()
        line.cancel()


@asynccontextmanager
async def open_service(settings: Settings, host: bea.Host, ended_turns: Container[str] = ()) -> AsyncIterator[Service]:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    failure: Exception | None = None
    async with aclosing(Web()) as web, anyio.create_task_group() as tasks:
        service = Service(settings, host, tasks, web, ended_turns)
        try:
            yield service
        except bea.BeaError as error:  # raised from in here, it would reach a command wrapped in a group
            failure = error
        finally:
            service.close()
            tasks.cancel_scope.cancel()
    if failure:
        raise failure
