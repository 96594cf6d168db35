"""Questions that wait for the owner's yes or no."""

import bea


class Approvals(bea.OpenApprovals):
    """Tells the open pages whenever the list changes, and knows when each question expires."""

    def __init__(self, host: bea.Host) -> None:
        super().__init__()
        self._host = host
        self.expires: dict[str, float] = {}

    async def ask(self, approval: bea.Approval) -> bool:
        host = self._host
        self.expires[approval.id] = host.clock.now() + host.config.trust.approval_seconds
        try:
            with self.open(approval) as asked:
                host.publish(bea.Event("dashboard.approvals"))
                return await asked.wait()
        finally:
            del self.expires[approval.id]
            host.publish(bea.Event("dashboard.approvals"))
