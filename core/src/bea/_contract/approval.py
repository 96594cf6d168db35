"""A question that only a person can answer."""

from collections.abc import Iterator
from contextlib import contextmanager

import anyio
from attrs import define, field, frozen

from bea._contract.events import new_id


@frozen
class Approval:
    """Something that she may do only after a yes. Skills show it through the `approve` hook."""

    question: str
    """Exactly what would be done. Parts of it were written by a model: show it as plain text."""
    conversation: str = ""
    asked_by: tuple[str, ...] = ()
    """The `platform:id` of those who addressed her in that turn."""
    id: str = field(factory=new_id)


@define(eq=False)
class OpenApproval:
    """An approval that a skill is showing, and the answer once there is one."""

    approval: Approval
    answer: bool | None = None
    _answered: anyio.Event = field(factory=anyio.Event, init=False)

    async def wait(self) -> bool:
        """Until someone answers. The core bounds the wait, and cancels it if the answer comes elsewhere."""
        await self._answered.wait()
        return bool(self.answer)


class OpenApprovals:
    """For a skill's `approve` hook: brings a button press or a typed answer to the approval that waits for it."""

    def __init__(self) -> None:
        self._by_id: dict[str, OpenApproval] = {}

    @property
    def waiting(self) -> list[Approval]:
        """Those with no answer yet, oldest first."""
        return [each.approval for each in self._by_id.values() if each.answer is None]

    @contextmanager
    def open(self, approval: Approval) -> Iterator[OpenApproval]:
        """Inside the block it can be answered. Show it there, and then wait."""
        self._by_id[approval.id] = OpenApproval(approval)
        try:
            yield self._by_id[approval.id]
        finally:
            del self._by_id[approval.id]

    def answer(self, id: str, yes: bool) -> bool:
        """The first answer stands. False if that approval is not waiting."""
        asked = self._by_id.get(id)
        if asked is None or asked.answer is not None:
            return False
        asked.answer = yes
        asked._answered.set()
        return True
