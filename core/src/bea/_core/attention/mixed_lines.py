"""Reminders and results that date from `privacy: shared`, and come due under `strict`."""

from bea._contract.events import MIXED
from bea._contract.perception import Perception
from bea._core.attention.inbox import Inbox
from bea._core.attention.intake import Intake
from bea._core.config.store import ConfigStore
from bea._core.journal.audiences import audience_in
from bea._core.journal.reader import JournalReader

_STAND_INS = {
    "action": "Something that you started here has ended. Its result is hidden from you, so say that you cannot tell.",
    "event": (
        "A reminder or a job that you set here earlier is due. Its words are hidden from you. "
        "Work out from this conversation or your memory what it was, and say so if you cannot."
    ),
}


class MixedLines:
    """Their words may hold any conversation's secret, so no turn may read them. She still hears that one has come."""

    def __init__(self, inbox: Inbox, intake: Intake, reader: JournalReader, config: ConfigStore) -> None:
        self._config = config
        self._inbox = inbox
        self._intake = intake
        self._reader = reader

    async def replace(self) -> None:
        """Settle each waiting one with a line that has the audience of its conversation, and none of its words."""
        if self._config.core.privacy == "shared":
            return
        mixed = [line for queue in self._inbox.queues.values() if queue.audience == MIXED for line in queue.lines]
        for line in mixed:
            stand_in = Perception(
                _STAND_INS["action" if line.kind == "action" else "event"],
                line.conversation,
                kind="action",
                addressed=True,
                audience=await audience_in(line.conversation, self._reader),
                trust=line.trust,
            )
            await self._intake.perceive(stand_in, settles=[line.seq])
        if mixed:
            self._inbox.remove({line.seq for line in mixed})
