"""The turn that is being taken, as the rest of the engine can reach it."""

from collections.abc import Iterator
from contextlib import contextmanager

from bea._contract.clock import Signal
from bea._contract.events import Event
from bea._core.mind.hold import Hold
from bea._core.mind.running_turn import Ending, RunningTurn


class CurrentTurn:
    """There is at most one turn at a time, and at most one held line.

    Attributes:
        changed: rings whenever something has happened that may make a turn due, or has ended one.
    """

    def __init__(self) -> None:
        self.turn: RunningTurn | None = None
        self.hold: Hold | None = None
        self.changed = Signal()

    def stop(self, ending: Ending) -> None:
        if self.turn:
            self.turn.stop(ending)

    @contextmanager
    def holding(self, draft: Event) -> Iterator[None]:
        """Start a turn on a line that is not journalled yet. Journalling it releases the turn."""
        hold = Hold(draft)
        if draft.is_live and draft.is_pending and self.hold is None:
            self.hold = hold
            self.changed.ring()
        try:
            yield
        finally:
            self.drop(hold)

    def release_with(self, line: Event) -> bool:
        """True if the line is the held one and the turn has read it, so that it need not enter the inbox."""
        hold, turn = self.hold, self.turn
        if hold is None or not hold.is_for(line):
            return False
        if turn is None or turn.hold is not hold or not turn.input.blocks:
            self.drop(hold)
            return False
        self.hold = None
        hold.decide(line)
        turn.input.replace_held_line(line)
        return True

    def drop(self, hold: Hold) -> None:
        """If its line is journalled after all, that is an ordinary perception."""
        if hold.is_decided:
            return
        hold.decide(None)
        if self.hold is hold:
            self.hold = None
        if self.turn and self.turn.hold is hold:
            self.turn.stop("withdrawn")
