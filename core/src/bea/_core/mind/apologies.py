"""Telling people, once and with no model, why she is not answering."""

from collections.abc import Sequence

from bea._core.attention.inbox import trust_of
from bea._core.clock import Clock
from bea._core.errors import BeaError, BudgetError, StorageError
from bea._core.events import MIXED, Event, Trust
from bea._core.expression.guard import Guard
from bea._core.expression.sink import Sink
from bea._core.journal.journal import Journal
from bea._core.models.pools import NoModelError

_MAX_TOLD = 5000
_DAY = 86400


class Apologies:
    def __init__(self, journal: Journal, sink: Sink, guard: Guard, clock: Clock) -> None:
        self._journal = journal
        self._sink = sink
        self._guard = guard
        self._clock = clock
        self._reported = 0
        self._told_of_outage: set[str] = set()
        self._told_of_cap: set[str] = set()
        self._day = 0.0

    def explain(self, error: BeaError, owed: Sequence[Event]) -> None:
        """The lines stay owed. The owner's screens get the cause; other people only that there is one."""
        if not (fresh := [line for line in owed if line.seq > self._reported]):
            return
        self._reported = max(line.seq for line in fresh)
        report = Event(
            "failure", self._guard.redact(str(error)), data={"lines": [line.seq for line in fresh]}, audience=MIXED
        )
        if isinstance(error, StorageError):
            self._journal.publish(report)
            return
        self._journal.post(report)
        why = error.public if isinstance(error, NoModelError) else "something went wrong on my side"
        for line in fresh:
            if _is_human(line) and _first_time(self._told_of_outage, line.conversation):
                self._sink.tell(line, f"I can't answer just now: {why}. I'll reply as soon as I can.", cause="outage")

    def recovered(self) -> None:
        self._told_of_outage.clear()

    def refuse(self, error: BudgetError, lines: Sequence[Event]) -> None:
        """One notice a day for each human, and one a turn for each conversation; none for bots."""
        if (day := self._clock.now() // _DAY) != self._day:
            self._day, self._told_of_cap = day, set()
        humans = [line for line in lines if _is_human(line)]
        fresh = [line for line in humans if line.author and _first_time(self._told_of_cap, line.author.key)]
        for line in {line.conversation: line for line in fresh}.values():
            cure = " You can raise it under `budget` in config.json." * (trust_of(line) is Trust.OWNER)
            self._sink.tell(line, f"I can't answer for now. {error}{cure}", cause="budget")


def _is_human(line: Event) -> bool:
    """And waits for an answer, as whoever donates or subscribes does not."""
    return line.author is not None and not line.author.bot and line.data["kind"] != "event"


def _first_time(told: set[str], key: str) -> bool:
    if key in told or len(told) >= _MAX_TOLD:
        return False
    told.add(key)
    return True
