"""Showing how far long work is: live for screens that observe it, and now and then in the log."""

import logging
import time

from bea._contract.events import Event
from bea._core.journal.journal import Journal

log = logging.getLogger("bea.progress")
_SHOW_SECONDS, _LOG_SECONDS = 0.2, 5.0


class Progress:
    def __init__(self, skill: str, journal: Journal) -> None:
        self._skill = skill
        self._journal = journal
        self._shown = self._logged = 0.0
        self._label = ""

    def report(self, label: str, done: float, total: float) -> None:
        now, share = time.monotonic(), min(1.0, done / total) if total > 0 else 1.0
        notable = label != self._label or share == 1
        self._label = label if share < 1 else ""
        if notable or now - self._shown > _SHOW_SECONDS:
            self._shown = now
            self._journal.publish(Event("progress", label, data={"skill": self._skill, "share": share}))
        if notable or now - self._logged > _LOG_SECONDS:
            self._logged = now
            log.info("%s: %s", label, "stopped" if total <= 0 else "done" if share == 1 else f"{share:.0%}")
