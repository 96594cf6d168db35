"""Telling the owner, once, with no model."""

import logging
from collections.abc import Callable

from bea._contract.clock import Clock
from bea._contract.events import MIXED, Event
from bea._core.journal.journal import Journal

log = logging.getLogger("bea")
_REPEAT_SECONDS = 24 * 3600
_MAX_REMEMBERED = 500


class Notices:
    """A notice is logged and journalled. The sink carries it on to wherever the owner can be reached."""

    def __init__(self, journal: Journal, clock: Clock, redact: Callable[[str], str]) -> None:
        self._journal = journal
        self._clock = clock
        self.redact = redact
        self._told: dict[str, float] = {}
        self._told_before_restart: dict[tuple[str, str], float] = {}

    async def restore(self) -> None:
        """So that a restart loop does not message the owner each time round."""
        for event in await self._journal.reader.read(types=["notice"], limit=_MAX_REMEMBERED, newest=True):
            self._told_before_restart.setdefault((event.id, event.text), event.ts)

    def tell(self, text: str, *, key: str = "", stored: bool = True) -> None:
        """Say it, unless the same key was said within a day. `stored=False` is for when the disk is the trouble."""
        text = self.redact(text)
        key = key or text
        if self._is_recent(self._told.get(key)):
            return
        self._told.pop(key, None)
        self._told[key] = self._clock.now()
        while len(self._told) > _MAX_REMEMBERED:
            del self._told[next(iter(self._told))]
        log.warning(text)
        if self._is_recent(self._told_before_restart.get((key, text))):
            return
        event = Event("notice", text, id=key, audience=MIXED)
        if stored:
            self._journal.post(event)
        else:
            self._journal.publish(event)

    def _is_recent(self, told_at: float | None) -> bool:
        return told_at is not None and self._clock.now() - told_at < _REPEAT_SECONDS
