"""A place with sound: a listener for each person in it, and a player for her."""

from collections import deque
from collections.abc import AsyncIterator

import anyio
from anyio.abc import TaskGroup

import bea
from bea_voice.audio import to_pcm
from bea_voice.listening.listener import Listener
from bea_voice.listening.models import ListeningModels
from bea_voice.listening.room_state import RoomState
from bea_voice.settings import Settings
from bea_voice.speaking.player import Player

_MAX_SPEAKERS = 50
_CATCH_UP_SECONDS = 0.1
_SILENT_POLL_SECONDS = 0.005


class Room:
    """This implements `bea_voice.Room`, which says what each method promises."""

    def __init__(
        self,
        state: RoomState,
        models: ListeningModels,
        settings: Settings,
        tasks: TaskGroup,
        *,
        rate: int,
        channels: int,
        listens: bool,
        speaks: bool,
        latency: float,
    ) -> None:
        self.state = state
        self.floor = state.floor
        self.conversation = state.conversation
        self.private = state.private
        self.rate = rate
        self.channels = channels
        self.listens = listens
        self.speaks = speaks
        self.latency = latency
        self.player = Player(rate)
        self._clock = state.host.clock
        self._models = models
        self._settings = settings
        self._tasks = tasks
        self._listeners: dict[str, Listener] = {}
        self._unstarted: deque[Listener] = deque()
        self._changed = bea.Signal()
        self._closed = anyio.Event()

    @property
    def closed(self) -> bool:
        return self._closed.is_set()

    def hear(self, speaker: bea.Author, pcm: bytes) -> None:
        if self.closed or not self.listens:
            return
        if speaker.key not in self._listeners:
            self._add_listener(speaker)
        listener = self._listeners[speaker.key]
        if self.state.button is None or self.state.button.is_down:
            listener.push(speaker, pcm)
        else:
            listener.end_turn()

    async def listen(self) -> None:
        """Start each new listener. `hear` cannot, as it may be called from a socket's callback, outside any task."""
        while self._unstarted or not self.closed:
            if self._unstarted:
                self._tasks.start_soon(self._unstarted.popleft().run)
            else:
                await self._changed.wait()

    def leave(self, speaker: bea.Author) -> None:
        self.state.present.pop(speaker.key, None)
        if listener := self._listeners.pop(speaker.key, None):
            listener.close()

    def pull(self, frames: int) -> bytes | None:
        if self.closed or frames <= 0:
            return None
        samples = self.player.pull(frames, self._clock.now() + self.latency)
        return None if samples is None else to_pcm(samples, self.channels)

    async def stream(self, frames: int) -> AsyncIterator[bytes | None]:
        due = anyio.current_time()
        sounding = False
        while not self.closed:
            pcm = self.pull(frames)
            if pcm or sounding:
                yield pcm
            sounding = pcm is not None
            if sounding:
                due = max(due + frames / self.rate, anyio.current_time() - _CATCH_UP_SECONDS)
            else:
                if not self.closed and self.floor.playback is None:
                    await self.floor.changed.wait()
                    due = anyio.current_time()
                due = max(due + _SILENT_POLL_SECONDS, anyio.current_time())
            await anyio.sleep_until(due)
        if sounding:
            yield None

    async def wait_closed(self) -> None:
        await self._closed.wait()

    def close(self) -> None:
        self._closed.set()
        for listener in list(self._listeners.values()):
            self.leave(listener.speaker.author)
        self._changed.ring()
        self.floor.changed.ring()

    def _add_listener(self, author: bea.Author) -> None:
        if len(self._listeners) >= _MAX_SPEAKERS:
            longest_silent = min(self._listeners.values(), key=lambda listener: listener.last_packet)
            self.leave(longest_silent.speaker.author)
        listener = Listener(
            author, self.state, self._models, self._settings, self._tasks, rate=self.rate, channels=self.channels
        )
        self._listeners[author.key] = listener
        self._unstarted.append(listener)
        self.state.present[author.key] = author.name
        self._changed.ring()
