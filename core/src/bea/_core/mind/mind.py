"""The one loop: wait until a turn is due, and take it."""

import anyio

from bea._contract.clock import Clock
from bea._contract.errors import BeaError
from bea._contract.events import PUBLIC, Event
from bea._core.attention.schedule import Schedule
from bea._core.journal.journal import Journal
from bea._core.mind.current_turn import CurrentTurn
from bea._core.mind.hold import Hold
from bea._core.mind.recovery import Recovery
from bea._core.mind.running_turn import RunningTurn
from bea._core.mind.starter import TurnStarter
from bea._core.mind.warmer import Warmer
from bea._core.window.handoff import Handoff

_HOLD_SECONDS = 30.0
_RETRY_WORTH_WAITING_SECONDS = 16.0


class Mind:
    """Takes one turn after another, for as long as she runs. `TurnRunner` has what happens in one."""

    def __init__(
        self,
        starter: TurnStarter,
        recovery: Recovery,
        current: CurrentTurn,
        schedule: Schedule,
        handoff: Handoff,
        warmer: Warmer,
        journal: Journal,
        clock: Clock,
    ) -> None:
        self._starter = starter
        self._recovery = recovery
        self._current = current
        self._schedule = schedule
        self._handoff = handoff
        self._warmer = warmer
        self._journal = journal
        self._clock = clock

    async def run(self) -> None:
        async with anyio.create_task_group() as tasks:
            await self._warmer.warm(self._schedule.view_for(PUBLIC))
            tasks.start_soon(self._handoff.run)
            while True:
                turn = await self._starter.next_turn()
                await self._take(turn)
                self._handoff.after_turn()
                self._current.changed.ring()
                if not self.failure:
                    await self._warmer.warm_plain_chat(turn.view)

    @property
    def is_stopped(self) -> bool:
        """She is paused, or her consciousness is switched off."""
        return self._schedule.is_stopped

    @property
    def is_in_a_turn(self) -> bool:
        return self._current.turn is not None

    @property
    def failure(self) -> BeaError | None:
        """Why the last turn could not be taken."""
        return self._recovery.failure

    async def answer_pending(self) -> None:
        """Return once no line is owed. Raises why, if a turn fails and the next try is not at hand."""
        earlier_failure = self.failure
        while (self.is_in_a_turn or self._schedule.has_owed_lines) and not self.is_stopped:
            retries_soon = self._recovery.retry_at - self._clock.now() < _RETRY_WORTH_WAITING_SECONDS
            may_still_work = self.is_in_a_turn or (self.failure is earlier_failure and retries_soon)
            if self.failure and not may_still_work:
                raise self.failure
            await self._current.changed.wait()

    async def _take(self, turn: RunningTurn) -> None:
        self._current.turn = turn
        try:
            async with anyio.create_task_group() as tasks:
                if turn.hold:
                    tasks.start_soon(self._expire, turn.hold)
                await self._recovery.attempt(turn)
                tasks.cancel_scope.cancel()
        finally:
            if turn.hold:  # the turn may have failed before its line came
                self._current.drop(turn.hold)
            self._current.turn = None
            self._schedule.last_turn = self._clock.now()
            self._journal.publish(Event("idle", turn=turn.id))

    async def _expire(self, hold: Hold) -> None:
        await self._clock.sleep(_HOLD_SECONDS)
        self._current.drop(hold)
