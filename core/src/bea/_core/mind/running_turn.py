"""The state of the turn that is being taken."""

from typing import Literal

import anyio
import attrs

from bea._contract.events import Event, Trust, new_id
from bea._contract.turn import View
from bea._core.mind.answers import Answers
from bea._core.mind.delivered import Delivered
from bea._core.mind.hold import Hold
from bea._core.mind.step import Step
from bea._core.mind.turn_input import TurnInput
from bea._core.models.budget import Purpose

Ending = Literal["interrupted", "suspended", "withdrawn"]
"""Why a turn was stopped from outside.

interrupted: someone stopped her, and the turn is over.
suspended: the lines that she has not dealt with get another turn.
withdrawn: all of its lines do.
"""


@attrs.define(eq=False)
class RunningTurn:
    """One turn, from its first frame to its record. Skills see only the `Turn` that is made from it at each step.

    Attributes:
        step: the latest, which may still be under way.
        has_reached_someone: something has gone out since she was last addressed.
        is_recorded: the journal has its `turn` event.
    """

    view: View
    hold: Hold | None
    began: float
    id: str = attrs.Factory(new_id)
    input: TurnInput = attrs.Factory(TurnInput)
    answers: Answers = attrs.Factory(Answers)
    delivered: Delivered = attrs.Factory(Delivered)
    step: Step | None = None
    step_count: int = 0
    first_word_at: float | None = None
    has_reached_someone: bool = False
    has_started_action: bool = False
    is_recorded: bool = False
    ending: Ending | None = None
    scope: anyio.CancelScope = attrs.Factory(anyio.CancelScope)

    def stop(self, ending: Ending) -> None:
        self.ending = self.ending or ending
        self.scope.cancel()

    @property
    def is_held(self) -> bool:
        return self.hold is not None and self.hold.line is None

    @property
    def waiting(self) -> list[Event]:
        """Its lines that she has not dealt with."""
        return [line for line in self.input.lines if line.seq not in self.answers.dealt_with]

    @property
    def unanswered(self) -> list[Event]:
        """The owed lines that have no complete answer."""
        return [line for line in self.input.owed if line.seq not in self.answers.complete]

    @property
    def owes_answer(self) -> bool:
        """Whether silence now would leave someone who addressed her with nothing."""
        if self.answers.wordless:
            return True
        someone_waits = any(line.author and line.is_addressed for line in self.waiting)
        return someone_waits and not self.has_reached_someone

    @property
    def purpose(self) -> Purpose:
        """Which share of the budget pays for it."""
        askers = self.input.owed or self.input.addressed
        if any(line.trust is Trust.OWNER for line in askers):
            return "owner"
        return "addressed" if askers else "ambient"
