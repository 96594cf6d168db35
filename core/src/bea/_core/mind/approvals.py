"""Asking the owner, through a hook that no model can answer."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any

import anyio

from bea._contract.approval import Approval
from bea._contract.clock import Clock
from bea._contract.errors import ToolError
from bea._contract.events import MIXED, Event
from bea._core.config.store import ConfigStore
from bea._core.journal.journal import Journal
from bea._core.skills.dispatch import Dispatcher

_MAX_WAITING = 10


class Approvals:
    def __init__(self, dispatcher: Dispatcher, journal: Journal, config: ConfigStore, clock: Clock) -> None:
        self._dispatcher = dispatcher
        self._journal = journal
        self._config = config
        self._clock = clock
        self._waiting = 0

    async def require(self, approval: Approval, also_ask: Callable[[], Awaitable[bool]] | None = None) -> None:
        """Return if the owner says yes, or whoever `also_ask` reaches, if they are first. Otherwise raise ToolError."""
        if self._waiting >= _MAX_WAITING:
            raise ToolError("It needs the owner's approval, and too many requests are waiting already.")
        seconds = self._config.core.trust.approval_seconds
        answers: list[bool] = []

        async def ask(skill: str, hook: Callable[..., Any]) -> None:
            async def pending() -> Any:
                return await answer if inspect.isawaitable(answer := hook(approval=approval)) else answer

            if isinstance(answer := await self._dispatcher.await_hook("approve", skill, pending(), seconds + 60), bool):
                answers.append(answer)
                surfaces.cancel_scope.cancel()

        async def ask_elsewhere(other: Callable[[], Awaitable[bool]]) -> None:
            answers.append(await other())
            surfaces.cancel_scope.cancel()

        self._waiting += 1
        try:
            with self._clock.move_on_after(seconds):
                async with anyio.create_task_group() as surfaces:
                    for skill, hook in self._dispatcher.running_implementations("approve"):
                        surfaces.start_soon(ask, skill, hook)
                    if also_ask:
                        surfaces.start_soon(ask_elsewhere, also_ask)
        finally:
            self._waiting -= 1
        answer = answers[0] if answers else None
        self._journal.post(
            Event("approval", approval.question, data={"answer": answer}, audience=MIXED, id=approval.id)
        )
        if not answer:
            refusal = "The answer was no." if also_ask else "The owner said no."
            raise ToolError(refusal if answers else "It needs the owner's approval, and none came.")
