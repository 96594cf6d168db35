"""Questions that wait for the owner's yes or no."""

import anyio
import attrs

import bea


@attrs.define
class Waiting:
    approval: bea.Approval
    expires: float
    answer: bool | None = None
    answered: anyio.Event = attrs.Factory(anyio.Event)


class Approvals:
    """The core bounds how many wait and for how long, and withdraws one that is answered elsewhere."""

    def __init__(self, host: bea.Host) -> None:
        self._host = host
        self.waiting: dict[str, Waiting] = {}

    async def ask(self, approval: bea.Approval) -> bool | None:
        host = self._host
        self.waiting[approval.id] = waiting = Waiting(approval, host.clock.now() + host.config.trust.approval_seconds)
        host.publish(bea.Event("dashboard.approvals"))
        try:
            await waiting.answered.wait()
            return waiting.answer
        finally:
            self.waiting.pop(approval.id, None)
            host.publish(bea.Event("dashboard.approvals"))

    def answer(self, id: str, yes: bool) -> bool:
        """False if it waits no more."""
        if waiting := self.waiting.pop(id, None):
            waiting.answer = yes
            waiting.answered.set()
        return waiting is not None
