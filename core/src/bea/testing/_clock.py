"""Time that stands still until the test moves it."""

import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime

import anyio

from bea._contract.clock import Clock

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


class MovableClock(Clock):
    """A clock for tests. It starts on a Monday at noon, UTC, unless told otherwise. `Harness.advance` moves it."""

    def __init__(self, start: datetime = NOON) -> None:
        self._now = start.timestamp()
        self._deadlines: dict[anyio.CancelScope, float] = {}
        self._polls: dict[anyio.CancelScope, float] = {}

    def now(self) -> float:
        """The time to which the test has moved it."""
        return self._now

    def move_on_after(self, seconds: float) -> AbstractContextManager[anyio.CancelScope]:
        """A scope that is cancelled once the test has moved the clock that far."""
        return self._timer(seconds, self._deadlines)

    async def poll(self, seconds: float) -> None:
        """Like a sleep, but a long `advance` wakes it only once, at the end."""
        with self._timer(seconds, self._polls):
            await anyio.sleep_forever()

    async def advance(self, seconds: float, settle: Callable[[], Awaitable[None]]) -> None:
        """Stop at each deadline on the way, and let everything that it wakes `settle`."""
        end = self._now + seconds
        await settle()
        while self._next_deadline <= end:
            self._now = max(self._now, self._next_deadline)
            self._fire(self._deadlines)
            await settle()
        self._now = end
        self._fire(self._polls)
        await settle()

    @property
    def _next_deadline(self) -> float:
        return min(self._deadlines.values(), default=math.inf)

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
