"""Telling people, once and with no model, why she is not answering."""

from collections.abc import Iterable, Sequence

from bea._contract.clock import Clock
from bea._contract.errors import BeaError, BudgetError, StorageError
from bea._contract.events import MIXED, Event, Trust
from bea._core.config.secrets import Secrets
from bea._core.config.store import ConfigStore
from bea._core.expression.sink import Sink
from bea._core.journal.journal import Journal
from bea._core.journal.notices import Notices
from bea._core.mind.answers import is_from_a_person
from bea._core.mind.current_turn import CurrentTurn
from bea._core.models.budget import RAISE_THE_CAP
from bea._core.models.job import NoModelError

_MAX_TOLD = 5000
_MAX_REPORTED = 50_000
_DAY = 86400
_LONG_WAIT_SECONDS = 30.0


class FailureNotices:
    """The owner is told the cause. Other people are told only that there is one."""

    def __init__(
        self,
        current: CurrentTurn,
        journal: Journal,
        sink: Sink,
        secrets: Secrets,
        notices: Notices,
        config: ConfigStore,
        clock: Clock,
    ) -> None:
        self._config = config
        self._current = current
        self._notices = notices
        self._journal = journal
        self._sink = sink
        self._secrets = secrets
        self._clock = clock
        self._reported: set[int] = set()
        self._told_of_wait: set[str] = set()
        self._told_of_outage: set[str] = set()
        self._told_of_cap: set[str] = set()
        self._day = 0.0
        journal.listen(self._ask_for_patience)

    def explain(self, error: BeaError, owed: Sequence[Event]) -> None:
        """The lines stay owed, and she will answer them when she can."""
        fresh = [line for line in owed if line.seq not in self._reported]
        if not fresh:
            return
        if len(self._reported) > _MAX_REPORTED:
            self._reported.clear()
        self._reported.update(line.seq for line in fresh)
        cause = self._secrets.redact(str(error))
        report = Event("failure", cause, data={"lines": [line.seq for line in fresh]}, audience=MIXED)
        if isinstance(error, StorageError):
            self._journal.publish(report)
            return
        self._journal.post(report)
        why = error.public if isinstance(error, NoModelError) else "something went wrong on my side"
        for line in fresh:
            if is_from_a_person(line) and _first_time(self._told_of_outage, line.conversation):
                self._sink.tell(line, f"I can't answer just now: {why}. I'll reply as soon as I can.", cause="outage")

    def report_break(self, error: BeaError) -> None:
        she = self._config.core.persona.capital_subject
        self._notices.tell(f"{error} {she} goes on from what was heard when a model is back.", key="broke off")

    def give_up(self, cause: str, lines: Sequence[Event]) -> None:
        """Settle the lines as failed, and tell their authors and the owner."""
        if not lines:
            return
        seqs = [line.seq for line in lines]
        what = "a message" if len(lines) == 1 else f"{len(lines)} messages"
        she = self._config.core.persona.capital_subject
        report = self._secrets.redact(f"{she} gave up on {what} in {lines[0].conversation}. {cause}")
        self._journal.post(Event("failure", report, data={"lines": seqs, "settles": seqs}, audience=MIXED))
        self._notices.tell(report, key=f"gave up {cause}")
        for line in _last_in_each_conversation(filter(is_from_a_person, lines)):
            self._sink.tell(line, "I couldn't answer that, sorry. Please ask again in other words.", cause="failed")

    def recovered(self) -> None:
        self._told_of_outage.clear()
        self._told_of_wait.clear()

    def refuse(self, error: BudgetError, lines: Sequence[Event]) -> None:
        """One notice a day for each human, and one a turn for each conversation; none for bots."""
        today = self._clock.now() // _DAY
        if today != self._day:
            self._day = today
            self._told_of_cap.clear()
        humans = [line for line in lines if is_from_a_person(line)]
        fresh = [line for line in humans if line.author and _first_time(self._told_of_cap, line.author.key)]
        for line in _last_in_each_conversation(fresh):
            cure = f" {RAISE_THE_CAP}" if line.trust is Trust.OWNER else ""
            self._sink.tell(line, f"I can't answer for now. {error}{cure}", cause="budget")

    def _ask_for_patience(self, events: Sequence[Event]) -> None:
        """Once for each conversation, when the model has given no sign of life for long."""
        turn = self._current.turn
        if turn is None:
            return
        waits = [event.seconds for event in events if event.type == "progress" and event.turn == turn.id]
        if max(waits, default=0) >= _LONG_WAIT_SECONDS:
            for line in turn.unanswered:
                if is_from_a_person(line) and _first_time(self._told_of_wait, line.conversation):
                    self._sink.tell(line, "My model is slow just now. I'm still on it.", cause="slow")


def _last_in_each_conversation(lines: Iterable[Event]) -> Iterable[Event]:
    return {line.conversation: line for line in lines}.values()


def _first_time(told: set[str], key: str) -> bool:
    """Whether the key is new. It is not the next time."""
    if key in told or len(told) >= _MAX_TOLD:
        return False
    told.add(key)
    return True
