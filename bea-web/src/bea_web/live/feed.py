"""The live events, for any number of watchers.

Events are gathered into batches, each encoded once. A watcher holds only its place: one that falls behind
costs nothing meanwhile, and then catches up from the journal.
"""

from collections import deque
from collections.abc import AsyncGenerator, Sequence
from functools import cached_property

import anyio
import msgspec

import bea
from bea_web.live.entries import entry

_GATHER_SECONDS = 0.025
_KEPT_BATCHES = 80
_encode = msgspec.json.Encoder(enc_hook=str).encode


class Batch:
    """Events that are sent together, encoded once for all watchers."""

    def __init__(self, events: Sequence[bea.Event]) -> None:
        self.events = events

    @cached_property
    def _encoded(self) -> list[bytes]:
        return [_as_json(event) for event in self.events]

    @cached_property
    def as_array(self) -> str:
        return (b"[%b]" % b",".join(self._encoded)).decode()

    @cached_property
    def as_server_sent(self) -> bytes:
        ids = (b"id: %d\n" % event.seq if event.seq else b"" for event in self.events)
        return b"".join(b"%bdata: %b\n\n" % pair for pair in zip(ids, self._encoded, strict=True))


class Feed:
    """Gathers events into batches, and keeps the last few for watchers that are a little behind."""

    def __init__(self, host: bea.Host) -> None:
        self._journal = host.journal
        self.watchers = 0
        self._gathering: list[bea.Event] = []
        self._batches: deque[Batch] = deque(maxlen=_KEPT_BATCHES)
        self._count = 0
        self._added = bea.Signal()
        self._batched = bea.Signal()

    def add(self, event: bea.Event) -> None:
        if self.watchers:
            self._gathering.append(event)
            self._added.ring()

    async def run(self) -> None:
        while True:
            if not self._gathering:
                await self._added.wait()
            await anyio.sleep(_GATHER_SECONDS)  # real seconds: it is for the eye
            self._batches.append(Batch(self._gathering))
            self._gathering = []
            self._count += 1
            self._batched.ring()

    async def follow(self, after: int, *, most_missed: int = 2**62) -> AsyncGenerator[Batch, None]:
        """Every stored event after that seq, once, and the passing ones that it is in time for."""
        self.watchers += 1
        try:
            while True:
                place = self._count
                latest = await self._journal.latest_seq()
                after = min(max(after, latest - most_missed), latest)
                while page := await self._journal.read(after=after, before=latest + 1):
                    after = page[-1].seq
                    yield Batch(page)
                while self._count - place <= len(self._batches):  # further behind, it goes back to the journal
                    if place == self._count:
                        await self._batched.wait()
                        continue
                    batch = self._batches[place - self._count]
                    place += 1
                    if any(0 < event.seq <= latest for event in batch.events):
                        batch = Batch([event for event in batch.events if not 0 < event.seq <= latest])
                    after = max([after, *(event.seq for event in batch.events)])
                    yield batch
        finally:
            self.watchers -= 1
            if not self.watchers:
                self._batches.clear()


def _as_json(event: bea.Event) -> bytes:
    try:
        return _encode(entry(event))
    except (TypeError, ValueError, OverflowError):  # no one has checked a passing event, and it must not end the stream
        return _encode(entry(bea.Event(event.type, seq=event.seq, ts=event.ts)))
