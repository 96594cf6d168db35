"""Keeping tables in step with the journal, from a stored cursor."""

from collections.abc import Callable, Sequence
from contextlib import aclosing
from functools import partial

import bea
from bea_memory.store import readings
from bea_memory.store.lines import LINE_TYPES
from bea_memory.store.sql import REMOVALS, Db, set_state, state

Apply = Callable[[Db, Sequence[bea.Event], Sequence[bea.Event]], None]
"""It gets the new lines, and the earlier lines that were amended, as they now read."""

_TYPES = (*LINE_TYPES, "amendment")
_PAGE = 200  # few enough that the journal never waits long behind the transaction
_GATHER_SECONDS = 1.0
_PAGES_WITHOUT_PROGRESS = 10


class Follower:
    """Each event is applied once, even when a command and a running Bea follow at the same time."""

    def __init__(self, host: bea.Host, name: str, apply: Apply) -> None:
        self._host = host
        self._name = name
        self._apply = apply
        self._cursor = 0

    async def catch_up(self, label: str = "") -> None:
        """With a label, a long backlog shows its progress."""
        end = await self._host.journal.latest_seq()
        pages = 0
        while await self.step() and self._cursor < end:
            pages += 1
            if label and pages > _PAGES_WITHOUT_PROGRESS:
                self._host.progress(label, self._cursor, end)
        if label and pages > _PAGES_WITHOUT_PROGRESS:
            self._host.progress(label, end, end)

    async def step(self) -> bool:
        """Apply one page. False if there was none."""
        seen = await self._host.storage.read(self._position)
        self._cursor = seen[0]
        page = await self._host.journal.read(after=self._cursor, types=_TYPES, limit=_PAGE)
        if not page:
            return False
        targets = {event.target for event in page if event.target and event.target <= self._cursor}
        amended = await self._host.journal.get(targets) if targets else []
        await self._host.storage.write(partial(self._commit, seen, page, amended))
        return True

    async def follow(self, caught_up: Callable[[], None] = lambda: None) -> None:
        while True:
            await self.catch_up()
            caught_up()
            async with aclosing(self._host.journal.follow(self._cursor, types=_TYPES)) as pages:
                await anext(pages)
            await self._host.clock.sleep(_GATHER_SECONDS)  # the turn that the line starts has the disk first

    def _position(self, db: Db) -> tuple[int, int]:
        return state(db, self._name), state(db, REMOVALS)

    def _commit(self, seen: tuple[int, int], page: list[bea.Event], amended: list[bea.Event], db: Db) -> None:
        if self._position(db) != seen:  # another process got here first, or someone on the page is forgotten
            return
        for event in page:
            if event.type == "amendment":
                readings.amend(db, event)
        self._apply(db, [event for event in page if event.type != "amendment"], amended)
        set_state(db, self._name, page[-1].seq)
