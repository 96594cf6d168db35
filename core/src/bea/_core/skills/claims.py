"""What must be remembered of a skill across restarts: the tool names that it had first, and that it guards."""

from collections.abc import Mapping
from contextlib import suppress

from bea._contract.errors import StorageError
from bea._core.journal.database import Storage


class Claims:
    """Each claim, such as `tool roll`, with the skill that holds it."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._holders: dict[str, str] = {}

    async def restore(self) -> None:
        self._holders = await self._storage.read(lambda db: dict(db.execute("SELECT claim, skill FROM claims")))

    def holder(self, claim: str) -> str:
        return self._holders.get(claim, "")

    async def record(self, holders: Mapping[str, str]) -> None:
        """An empty name gives the claim up."""
        changed = {claim: skill for claim, skill in holders.items() if skill != self.holder(claim)}
        if not changed:
            return
        self._holders |= changed
        statement = "INSERT OR REPLACE INTO claims VALUES (?, ?)"
        with suppress(StorageError):  # the journal reports the disk, and the claims hold for this run
            await self._storage.write(lambda db: db.conn.executemany(statement, changed.items()))
