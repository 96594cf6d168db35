"""A turn that starts before its line is surely over."""

import anyio

from bea._contract.events import Event


class Hold:
    """Until it is released, the model may run but nothing is said, done or added to the window."""

    def __init__(self, draft: Event) -> None:
        self.draft = draft
        self.taken = False
        """A turn has started on it."""
        self.line: Event | None = None
        """The journalled perception, once released."""
        self.decided = anyio.Event()

    def is_for(self, line: Event) -> bool:
        return (line.conversation, line.id) == (self.draft.conversation, self.draft.id) and not self.decided.is_set()

    def decide(self, line: Event | None) -> None:
        if not self.decided.is_set():
            self.line = line
            self.decided.set()
