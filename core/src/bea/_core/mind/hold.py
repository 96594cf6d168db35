"""A turn that starts before its line is surely over."""

import anyio

from bea._contract.events import Event


class Hold:
    """Until it is released, the model may run but nothing is said, done or added to the window.

    Attributes:
        draft: the line as it would be journalled.
        is_taken: a turn has started on it.
        line: the journalled perception, once it is released. It stays None if the hold is dropped.
    """

    def __init__(self, draft: Event) -> None:
        self.draft = draft
        self.is_taken = False
        self.line: Event | None = None
        self._decided = anyio.Event()

    @property
    def is_decided(self) -> bool:
        return self._decided.is_set()

    def is_for(self, line: Event) -> bool:
        return (line.conversation, line.id) == (self.draft.conversation, self.draft.id)

    def decide(self, line: Event | None) -> None:
        """Release it with the journalled line, or drop it with None."""
        self.line = line
        self._decided.set()


async def until_released(hold: Hold | None) -> None:
    """Returns at once for a turn that is not held."""
    if hold:
        await hold._decided.wait()
        if hold.line is None:
            await anyio.sleep_forever()  # dropping it has stopped the turn
