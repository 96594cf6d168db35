"""Seeing to it that no owed line is lost, however its turn ends."""

import logging
import math

from bea._contract.clock import Clock
from bea._contract.errors import BeaError, BudgetError, StorageError, explain
from bea._contract.events import Event
from bea._core.config.store import ConfigStore
from bea._core.guard.skill_guards import SkillGuards
from bea._core.journal.database import DamagedError
from bea._core.journal.journal import Journal
from bea._core.mind.failure_notices import FailureNotices
from bea._core.mind.frames import Frames
from bea._core.mind.recorder import Recorder
from bea._core.mind.running_turn import RunningTurn
from bea._core.mind.turn_runner import Conclusion, TurnRunner
from bea._core.models.job import NoModelError

log = logging.getLogger("bea")
_RETRY_SECONDS = 30.0


class Recovery:
    """Runs a turn, and puts its unanswered lines back, or gives them up and says so.

    Attributes:
        failure: why the last turn could not be taken, or None if it could.
        retry_at: after a failure, no turn starts before this time.
    """

    def __init__(
        self,
        runner: TurnRunner,
        frames: Frames,
        recorder: Recorder,
        notices: FailureNotices,
        guards: SkillGuards,
        journal: Journal,
        config: ConfigStore,
        clock: Clock,
    ) -> None:
        self.notices = notices
        self._runner = runner
        self._frames = frames
        self._recorder = recorder
        self._guards = guards
        self._journal = journal
        self._config = config
        self._clock = clock
        self.failure: BeaError | None = None
        self.retry_at = -math.inf

    async def attempt(self, turn: RunningTurn) -> None:
        """It raises only if the database is damaged."""
        try:
            await self._check_that_she_could_answer()
            await self._run(turn)
        except DamagedError:
            raise
        except Exception as error:
            self._put_back_after(error, turn)
        else:
            self.failure = None
            self.notices.recovered()

    async def _check_that_she_could_answer(self) -> None:
        """Pay for no answer that could not be recorded, or could not go out."""
        if isinstance(self.failure, StorageError):
            await self._journal.append(Event("started"))
        if not await self._guards.are_ready():
            she = self._config.core.persona.capital_subject
            raise BeaError(f"{she} is waiting for the check of the skill {self._guards.absent()[0]}.")

    async def _run(self, turn: RunningTurn) -> None:
        try:
            conclusion = await self._runner.run(turn)
        except BudgetError as error:
            await self._refuse(turn, error)
        except NoModelError:
            await self._record_what_was_done(turn)
            raise
        else:
            if conclusion and turn.input.owed:
                self._see_to_the_rest(turn, conclusion)

    async def _record_what_was_done(self, turn: RunningTurn) -> None:
        """Before it broke off. Only the lines whose answer was complete are settled."""
        if turn.input.has_a_step:
            answered = [line for line in turn.input.owed if line.seq in turn.answers.complete]
            await self._recorder.record_end(turn, "failed", answered)

    async def _refuse(self, turn: RunningTurn, error: BudgetError) -> None:
        """The lines are no longer owed, or midnight would bring answers to a whole day's questions."""
        if turn.input.owed:
            unanswered = turn.unanswered
            self.notices.refuse(error, unanswered)
            await self._recorder.record_end(turn, "over budget" if unanswered else "answered", turn.input.owed)
        self._frames.put_back_as_chatter(turn)

    def _see_to_the_rest(self, turn: RunningTurn, conclusion: Conclusion) -> None:
        """The lines that a finished turn did not settle get another, unless that is hopeless."""
        steps = self._config.core.consciousness.burst_steps
        cause = f"Nothing that the model wrote in {steps} steps could be delivered. `bea log` shows what it tried."
        self.notices.give_up(cause, conclusion.hopeless)
        turn.input.settled |= {line.seq for line in conclusion.hopeless}
        out_of_tries = self._frames.put_back_after_failed_try(turn, at_once=True)
        self.notices.give_up("The model answered others, and had no words for these.", out_of_tries)

    def _put_back_after(self, error: Exception, turn: RunningTurn) -> None:
        """While a model is down, lines wait for as long as it takes. A try that was paid for counts against them."""
        self.retry_at = self._clock.now() + _RETRY_SECONDS
        if isinstance(error, NoModelError):
            failure: BeaError = error
            self.retry_at = error.retry_at
            try_counts = error.was_tried
        elif isinstance(error, BeaError):
            failure = error
            try_counts = False
        else:
            log.error("A turn failed:", exc_info=error)
            failure = BeaError(explain(error))
            try_counts = True
        self.failure = failure

        owed = turn.input.owed
        if not try_counts:
            self.notices.explain(failure, owed)
            self._frames.put_back(turn)
            return
        was_cut_off = turn.step is not None and turn.step.reached_someone
        if was_cut_off:
            self.notices.report_break(failure)
        out_of_tries = self._frames.put_back_after_failed_try(turn, at_once=was_cut_off)
        self.notices.give_up(str(failure), out_of_tries)
        given_up = {line.seq for line in out_of_tries}
        self.notices.explain(failure, [line for line in owed if line.seq not in given_up])
