"""Showing how far long work is: live for screens that observe it, and now and then in the log."""

import logging
import time

from bea._contract.events import Event
from bea._core.journal.journal import Journal

log = logging.getLogger("bea.progress")
_SHOW_SECONDS = 0.2
_LOG_SECONDS = 5.0


class Progress:
    """Of one skill's work. A start and an end are always shown, and what lies between at a bounded rate."""

    def __init__(self, skill: str, journal: Journal) -> None:
        self._skill = skill
        self._journal = journal
        self._shown_at = 0.0
        self._logged_at = 0.0
        self._label = ""

    def report(self, label: str, done: float, total: float) -> None:
        now = time.monotonic()
        is_given_up = total <= 0
        share = 1.0 if is_given_up else min(1.0, done / total)
        starts_or_ends = label != self._label or share == 1
        self._label = label if share < 1 else ""
        if starts_or_ends or now - self._shown_at > _SHOW_SECONDS:
            self._shown_at = now
            self._journal.publish(Event("progress", label, data={"skill": self._skill, "share": share}))
        if starts_or_ends or now - self._logged_at > _LOG_SECONDS:
            self._logged_at = now
            ending = "stopped" if is_given_up else "done"
            log.info("%s: %s", label, ending if share == 1 else f"{share:.0%}")
