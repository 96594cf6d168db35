"""Giving one skill's `observe` hook every event, in order, without making the engine wait for it."""

import inspect
import logging
from collections import deque
from collections.abc import Sequence

import anyio

from bea._contract.clock import Signal
from bea._contract.events import Event
from bea._core.skills.dispatch import Dispatcher, Implementation

log = logging.getLogger("bea")
_OBSERVE_SECONDS = 30.0
_MAX_UNOBSERVED = 20_000
_EVENTS_BETWEEN_YIELDS = 200


class Observer:
    """The events that a skill has not seen yet. If it falls too far behind, it misses the oldest."""

    def __init__(self, observe: Implementation, dispatcher: Dispatcher) -> None:
        self._observe = observe
        self._dispatcher = dispatcher
        self._unobserved: deque[Event] = deque(maxlen=_MAX_UNOBSERVED)
        self._offered = Signal()
        self._caught_up = Signal()
        self._is_busy = False

    def offer(self, events: Sequence[Event]) -> None:
        if len(self._unobserved) < _MAX_UNOBSERVED <= len(self._unobserved) + len(events):
            log.warning("The skill %s observes too slowly, and misses events.", self._observe.skill)
        self._unobserved.extend(events)
        self._offered.ring()

    async def until_caught_up(self) -> None:
        while self._unobserved or self._is_busy:
            await self._caught_up.wait()

    async def run(self) -> None:
        while True:
            if not self._unobserved:
                self._is_busy = False
                self._caught_up.ring()
                await self._offered.wait()
            self._is_busy = True
            for _ in range(min(len(self._unobserved), _EVENTS_BETWEEN_YIELDS)):
                pending = self._observe(event=self._unobserved.popleft())
                if inspect.isawaitable(pending):
                    await self._dispatcher.await_hook("observe", self._observe.skill, pending, _OBSERVE_SECONDS)
            await anyio.lowlevel.checkpoint()
