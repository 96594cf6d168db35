"""The one source of time, so that tests can move it instead of sleeping."""

import time
from contextlib import AbstractContextManager
from datetime import UTC, datetime, tzinfo

import anyio


class Clock:
    """Real time, in the owner's time zone."""

    zone: tzinfo | None = None  # None is the machine's own

    def now(self) -> float:
        """Seconds since the epoch."""
        return time.time()

    def local(self, timestamp: float | None = None) -> datetime:
        """The given moment, or this one, in her time zone."""
        return datetime.fromtimestamp(self.now() if timestamp is None else timestamp, UTC).astimezone(self.zone)

    def move_on_after(self, seconds: float) -> AbstractContextManager[anyio.CancelScope]:
        """Like `anyio.move_on_after`, on this clock."""
        return anyio.move_on_after(seconds)

    async def sleep(self, seconds: float) -> None:
        """Like `anyio.sleep`, on this clock."""
        with self.move_on_after(seconds):
            await anyio.sleep_forever()

    async def poll(self, seconds: float) -> None:
        """Wait before looking at the outside world again. A test clock that jumps a day wakes it once."""
        await self.sleep(seconds)


class Signal:
    """Wakes whoever waits. Waiters look at the state again themselves, so a ring that nobody hears is fine."""

    def __init__(self) -> None:
        self._event: anyio.Event | None = None

    def ring(self) -> None:
        """Wake everyone who is waiting now."""
        if self._event is not None:
            self._event.set()
            self._event = None

    def next(self) -> anyio.Event:
        """Take it before an await, to hear a ring that comes meanwhile."""
        if self._event is None:
            self._event = anyio.Event()
        return self._event

    async def wait(self) -> None:
        """Until the next ring."""
        await self.next().wait()
