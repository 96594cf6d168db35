"""Time that stands still until the test moves it."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime

import anyio

from bea._contract.clock import Clock

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


class MovableClock(Clock):
    """It starts on a Monday at noon, UTC, unless told otherwise. `Harness.advance` moves it."""

    def __init__(self, start: datetime = NOON) -> None:
        self._now = start.timestamp()
        self._deadlines: dict[anyio.CancelScope, float] = {}
        self._polls: dict[anyio.CancelScope, float] = {}

    def now(self) -> float:
        return self._now

    def move_on_after(self, seconds: float) -> AbstractContextManager[anyio.CancelScope]:
        return self._timer(seconds, self._deadlines)

    async def poll(self, seconds: float) -> None:
        with self._timer(seconds, self._polls):
            await anyio.sleep_forever()

    async def advance(self, seconds: float, settle: Callable[[], Awaitable[None]]) -> None:
        """Stop at each deadline on the way, and let everything that it wakes `settle`."""
        end = self._now + seconds
        await settle()
        while (due := min(self._deadlines.values(), default=end + 1)) <= end:
            self._now = max(self._now, due)
            self._fire(self._deadlines)
            await settle()
        self._now = end
        self._fire(self._polls)
        await settle()

    @contextmanager
    def _timer(self, seconds: float, timers: dict[anyio.CancelScope, float]) -> Iterator[anyio.CancelScope]:
        with anyio.CancelScope() as scope:
            timers[scope] = self._now + seconds
            if seconds <= 0:
                scope.cancel()
            try:
                yield scope
            finally:
                timers.pop(scope, None)

    def _fire(self, timers: dict[anyio.CancelScope, float]) -> None:
        for scope in [scope for scope, at in timers.items() if at <= self._now]:
            del timers[scope]
            scope.cancel()
