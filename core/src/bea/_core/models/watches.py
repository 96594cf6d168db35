"""The calls that are under way: how long each may take, and showing a wait."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from bea._contract.clock import Clock
from bea._contract.events import Event
from bea._core.config.store import ConfigStore
from bea._core.journal.journal import Journal
from bea._core.models.member import Member
from bea._core.models.roster import Roster
from bea._core.models.watch import Patience, Watch

log = logging.getLogger("bea.progress")
# With no other model to turn to, giving up gains little, and a local server may read a prompt in silence.
_ONLY_MODEL = Patience(silence=600.0, writing=300.0)
_CHORE = Patience(silence=900.0, writing=900.0)
_WRITING_PER_SILENCE = 3
_STALLED_REST_SECONDS = 60.0


class Watches:
    """Gives each call its watch. Progress that a provider's skill reports counts for the calls to its models."""

    def __init__(self, roster: Roster, journal: Journal, config: ConfigStore, clock: Clock) -> None:
        self._roster = roster
        self._journal = journal
        self._config = config
        self._clock = clock
        self._skills: dict[Watch, str] = {}
        journal.listen(self._notice)

    def patience(self, member: Member, pool: Sequence[Member], *, is_chore: bool) -> Patience:
        if is_chore:
            return _CHORE
        # One that has failed is no better a bet, and two slow models would cut each other off by turns.
        if all(other is member or other.failures for other in pool):
            return _ONLY_MODEL
        seconds = self._config.core.models.patience_seconds
        return Patience(seconds, seconds * _WRITING_PER_SILENCE, _STALLED_REST_SECONDS)

    @contextmanager
    def watching(self, member: Member, patience: Patience, max_tokens: int, turn: str = "") -> Iterator[Watch]:
        watch = Watch(self._clock, patience, max_tokens, partial(self._show_wait, member, patience, turn))
        self._skills[watch] = self._roster.skill_of(member)
        try:
            yield watch
        finally:
            del self._skills[watch]

    def _show_wait(self, member: Member, patience: Patience, turn: str, seconds: float) -> None:
        if not turn:  # nobody waits for it
            return
        label = f"Waiting for {member.name}"
        data = {"skill": "bea", "share": seconds / patience.silence if seconds else 1.0, "waited": seconds}
        self._journal.publish(Event("progress", label, data=data, turn=turn))
        if seconds:
            log.info("%s: %.0f s", label, seconds)

    def _notice(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.type == "progress":
                for watch, skill in list(self._skills.items()):
                    if skill == event.skill:
                        watch.note_progress()
