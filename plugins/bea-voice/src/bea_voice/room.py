"""A place with sound: an ear for each speaker in it, and a player for her."""

from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

import anyio
import attrs

import bea
from bea_voice.audio import to_pcm
from bea_voice.floor import Floor
from bea_voice.listening.ear import Ear
from bea_voice.speaking.player import Player

if TYPE_CHECKING:
    from bea_voice.service import Service

_MAX_SPEAKERS = 50
_CATCH_UP_SECONDS = 0.1


@attrs.define(eq=False)
class Room:
    """`bea_voice.Room` says what each method promises."""

    service: "Service"
    floor: Floor
    conversation: str
    private: bool
    place: str
    rate: int
    channels: int
    listens: bool
    speaks: bool
    latency: float
    player: Player = attrs.field(init=False, default=attrs.Factory(lambda self: Player(self.rate), takes_self=True))
    ears: dict[str, Ear] = attrs.field(init=False, factory=dict)
    talking: set[str] = attrs.field(init=False, factory=set)
    lines_heard: int = attrs.field(init=False, default=0)
    _newcomers: list[Ear] = attrs.field(init=False, factory=list)
    _changed: bea.Signal = attrs.field(init=False, factory=bea.Signal)
    _closed: anyio.Event = attrs.field(init=False, factory=anyio.Event)

    @property
    def closed(self) -> bool:
        return self._closed.is_set()

    @property
    def audience(self) -> str:
        return self.conversation if self.private else bea.PUBLIC

    def hear(self, speaker: bea.Author, pcm: bytes) -> None:
        if self.closed or not self.listens:
            return
        if speaker.key not in self.ears:
            if len(self.ears) >= _MAX_SPEAKERS:
                self.leave(min(self.ears.values(), key=lambda ear: ear.last_packet).speaker)
            self.ears[speaker.key] = Ear(speaker, self)
            self._newcomers.append(self.ears[speaker.key])
            self._changed.ring()
        self.ears[speaker.key].push(speaker, pcm)

    async def listen(self) -> None:
        """Starts each new ear, because `hear` may be called from a socket's callback, where no task can be started."""
        while self._newcomers or not self.closed:
            if self._newcomers:
                self.service.tasks.start_soon(self._newcomers.pop(0).run)
            else:
                await self._changed.wait()

    def leave(self, speaker: bea.Author) -> None:
        if ear := self.ears.pop(speaker.key, None):
            ear.close()

    def pull(self, frames: int) -> bytes | None:
        if self.closed or frames <= 0:
            return None
        samples = self.player.pull(frames, self.service.host.clock.now() + self.latency)
        return None if samples is None else to_pcm(samples, self.channels)

    async def stream(self, frames: int) -> AsyncIterator[bytes | None]:
        due, sounding = anyio.current_time(), False
        while not self.closed:
            if (pcm := self.pull(frames)) or sounding:
                yield pcm
            sounding = pcm is not None
            if not (sounding or self.closed) and self.floor.performance is None:
                await self.service.stirred.wait()
                due = anyio.current_time()
            pause = frames / self.rate if sounding else 0.005
            due = max(due + pause, anyio.current_time() - _CATCH_UP_SECONDS * sounding)
            await anyio.sleep_until(due)
        if sounding:
            yield None

    async def wait_closed(self) -> None:
        await self._closed.wait()

    def close(self) -> None:
        if not self.closed:
            self._closed.set()
            self._changed.ring()
            for ear in list(self.ears.values()):
                self.leave(ear.speaker)
            self.service.forget(self)

    def note_talking(self, speaker: bea.Author, talking: bool) -> None:
        if talking != (speaker.key in self.talking):
            self.talking ^= {speaker.key}
            data = {"talking": talking, "anyone": bool(self.talking)}
            self.service.host.publish(
                bea.Event(
                    "voice.talking", data=data, conversation=self.conversation, audience=self.audience, author=speaker
                )
            )
