"""The calls that are under way: how long each may take, and showing a wait."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from bea._contract.clock import Clock
from bea._contract.events import Event
from bea._core.config.store import ConfigStore
from bea._core.journal.journal import Journal
from bea._core.models.budget import Role
from bea._core.models.call_timer import CallTimer, TimeLimits
from bea._core.models.member import Member
from bea._core.models.roster import Roster

log = logging.getLogger("bea.progress")
# With no other model to turn to, giving up gains little, and a local server may read a prompt in silence.
_ONLY_MODEL = TimeLimits(silence=600.0, writing=300.0)
_BACKGROUND = TimeLimits(silence=900.0, writing=900.0)
_WRITING_PER_SILENCE = 3
_STALLED_REST_SECONDS = 60.0


class CallTimers:
    """Gives each call its timer. Progress that a provider's skill reports counts for the calls to its models."""

    def __init__(self, roster: Roster, journal: Journal, config: ConfigStore, clock: Clock) -> None:
        self._roster = roster
        self._journal = journal
        self._config = config
        self._clock = clock
        self._skills: dict[CallTimer, str] = {}
        journal.listen(self._follow)

    def limits_for(self, member: Member, pool: Sequence[Member], role: Role) -> TimeLimits:
        if role == "background":
            return _BACKGROUND
        # One that has failed is no better a bet, and two slow models would cut each other off by turns.
        if all(other is member or other.failures for other in pool):
            return _ONLY_MODEL
        seconds = self._config.core.models.patience_seconds
        return TimeLimits(seconds, seconds * _WRITING_PER_SILENCE, _STALLED_REST_SECONDS)

    @contextmanager
    def timing(self, member: Member, limits: TimeLimits, max_tokens: int, turn: str = "") -> Iterator[CallTimer]:
        timer = CallTimer(self._clock, limits, max_tokens, partial(self._show_wait, member, limits, turn))
        self._skills[timer] = self._roster.skill_of(member)
        try:
            yield timer
        finally:
            del self._skills[timer]

    def _show_wait(self, member: Member, limits: TimeLimits, turn: str, seconds: float) -> None:
        if not turn:  # nobody waits for it
            return
        label = f"Waiting for {member.name}"
        share = seconds / limits.silence if seconds else 1.0
        data = {"skill": "bea", "share": share, "waited": seconds}
        self._journal.publish(Event("progress", label, data=data, turn=turn))
        if seconds:
            log.info("%s: %.0f s", label, seconds)

    def _follow(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.type == "progress":
                for timer, skill in list(self._skills.items()):
                    if skill == event.skill:
                        timer.note_progress()
