"""Waiting until the next turn may start."""

import contextlib
import math

from bea._contract.clock import Clock
from bea._contract.errors import StorageError
from bea._core.attention.mixed_lines import MixedLines
from bea._core.attention.schedule import Schedule
from bea._core.mind.current_turn import CurrentTurn
from bea._core.mind.follower import JournalFollower
from bea._core.mind.recovery import Recovery
from bea._core.mind.running_turn import RunningTurn
from bea._core.models.roster import Roster


class TurnStarter:
    """A turn starts when the schedule says that it is due or a line is held, and the last failure has had its rest."""

    def __init__(
        self,
        schedule: Schedule,
        current: CurrentTurn,
        follower: JournalFollower,
        mixed_lines: MixedLines,
        recovery: Recovery,
        roster: Roster,
        clock: Clock,
    ) -> None:
        self._schedule = schedule
        self._current = current
        self._follower = follower
        self._mixed_lines = mixed_lines
        self._recovery = recovery
        self._clock = clock
        self._a_model_may_be_back = False
        roster.listen(self._try_models_again)

    async def next_turn(self) -> RunningTurn:
        while True:
            changed = self._current.changed.next()
            await self._tidy_up()
            if self._schedule.is_stopped:
                await changed.wait()
                continue

            due = self._schedule.next()
            now = self._clock.now()  # after the schedule's own look at the clock, or "now" would never be due
            if now < self._recovery.retry_at:
                self._explain_the_wait()
            elif self._current.hold and not self._current.hold.is_taken:
                hold = self._current.hold
                hold.is_taken = True
                return RunningTurn(self._schedule.view_for(hold.draft.audience), hold, now)
            elif due and due.at <= now:
                return RunningTurn(self._schedule.view_for(due.audience), None, now)

            wake_at = max(due.at, self._recovery.retry_at) if due else math.inf
            with self._clock.move_on_after(wake_at - now):
                await changed.wait()

    async def _tidy_up(self) -> None:
        if self._follower.is_outdated:
            await self._follower.reload()
        with contextlib.suppress(StorageError):  # they stay, until the disk can be written again
            await self._mixed_lines.replace()
        if self._a_model_may_be_back:
            self._a_model_may_be_back = False
            self._recovery.retry_at = -math.inf

    def _explain_the_wait(self) -> None:
        """To those who have written since the failure."""
        if self._recovery.failure:
            self._recovery.notices.explain(self._recovery.failure, self._schedule.newest_owed_lines())

    def _try_models_again(self) -> None:
        self._a_model_may_be_back = True
        self._current.changed.ring()
