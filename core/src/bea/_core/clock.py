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
        with self.move_on_after(seconds):
            await anyio.sleep_forever()


class Signal:
    """Wakes whoever waits. Waiters look at the state again themselves, so a ring that nobody hears is fine."""

    def __init__(self) -> None:
        self._event: anyio.Event | None = None

    def ring(self) -> None:
        if self._event is not None:
            self._event.set()
            self._event = None

    async def wait(self) -> None:
        if self._event is None:
            self._event = anyio.Event()
        await self._event.wait()
