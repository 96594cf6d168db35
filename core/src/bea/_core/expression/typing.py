"""Showing that she is typing, wherever someone waits for a written answer."""

import logging
from collections.abc import Sequence

import anyio
from anyio.abc import TaskGroup

from bea._contract.clock import Clock
from bea._contract.errors import explain
from bea._contract.events import Event
from bea._core.expression.directory import Directory
from bea._core.skills.dispatch import Dispatcher

log = logging.getLogger("bea")
_EVERY_SECONDS = 4.0  # Telegram's sign lasts five
_MAX_CONVERSATIONS = 5


class Typing:
    """From when she starts thinking until her message there is written, or the turn is over."""

    def __init__(self, dispatcher: Dispatcher, clock: Clock, tasks: TaskGroup) -> None:
        self._dispatcher = dispatcher
        self._clock = clock
        self._tasks = tasks
        self._showing: dict[str, anyio.CancelScope] = {}

    def follow(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.type == "thinking":
                for conversation in event.conversations[:_MAX_CONVERSATIONS]:
                    scope = anyio.CancelScope()
                    self._showing[conversation] = scope
                    self._tasks.start_soon(self._show, conversation, scope)
            elif event.airs_as == "message" and event.conversation in self._showing:
                self._showing.pop(event.conversation).cancel()
            elif event.type == "idle":
                for scope in self._showing.values():
                    scope.cancel()
                self._showing.clear()

    async def _show(self, conversation: str, scope: anyio.CancelScope) -> None:
        with scope:
            directory = await Directory.gather(self._dispatcher)
            route = directory.writing_to(conversation)
            if route is None or route.outlet.typing is None:
                return
            try:
                with self._dispatcher.on_behalf_of(route.skill):
                    while True:
                        with self._clock.move_on_after(_EVERY_SECONDS):
                            await route.outlet.typing(conversation)
                            await anyio.sleep_forever()
            except Exception as error:  # only a courtesy
                log.debug("Could not show typing in %s: %s", conversation, explain(error))
