"""Asking the owner, through a hook that no model can answer."""

from collections.abc import Awaitable, Callable
from functools import partial

import anyio

from bea._contract.approval import Approval
from bea._contract.clock import Clock
from bea._contract.errors import ToolError
from bea._contract.events import MIXED, Event
from bea._contract.turn import Turn
from bea._core.config.store import ConfigStore
from bea._core.journal.journal import Journal
from bea._core.skills.dispatch import Dispatcher

Ask = Callable[[], Awaitable[object]]
_MAX_WAITING = 10


class Approvals:
    """Asks on every screen that a skill offers, all at once. The first answer stands."""

    def __init__(self, dispatcher: Dispatcher, journal: Journal, config: ConfigStore, clock: Clock) -> None:
        self._dispatcher = dispatcher
        self._journal = journal
        self._config = config
        self._clock = clock
        self._waiting = 0

    async def require(self, approval: Approval, also_ask: Ask | None = None) -> None:
        """Return if the owner says yes, or whoever `also_ask` reaches, if they are first. Otherwise raise ToolError."""
        if self._waiting >= _MAX_WAITING:
            raise ToolError("It needs the owner's approval, and too many requests are waiting already.")
        seconds = self._config.core.trust.approval_seconds
        hooks = self._dispatcher.running_implementations("approve")
        # The hooks' own deadline is later, so that no skill is blamed for an owner who is away.
        asks: list[Ask] = [partial(self._dispatcher.ask, hook, seconds + 60, approval=approval) for hook in hooks]
        if also_ask:
            asks.append(also_ask)

        self._waiting += 1
        try:
            answer = await self._first_answer(asks, seconds)
        finally:
            self._waiting -= 1
        record = Event("approval", approval.question, data={"answer": answer}, audience=MIXED, id=approval.id)
        self._journal.post(record)
        if answer is None:
            raise ToolError("It needs the owner's approval, and none came.")
        if not answer:
            raise ToolError("The answer was no." if also_ask else "The owner said no.")

    async def _first_answer(self, asks: list[Ask], seconds: float) -> bool | None:
        answers: list[bool] = []

        async def wait_for(ask: Ask) -> None:
            answer = await ask()
            if isinstance(answer, bool):
                answers.append(answer)
                tasks.cancel_scope.cancel()

        with self._clock.move_on_after(seconds):
            async with anyio.create_task_group() as tasks:
                for ask in asks:
                    tasks.start_soon(wait_for, ask)
        return answers[0] if answers else None


def askers_of(turn: Turn) -> tuple[str, ...]:
    """The `platform:id` of each who addressed her in it."""
    return tuple(dict.fromkeys(line.author.key for line in turn.causes if line.author and line.is_addressed))
