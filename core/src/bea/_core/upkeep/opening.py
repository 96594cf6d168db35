"""Opening her journal only if it is sound, and naming the way back if it is not."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio

from bea._contract.clock import Clock
from bea._contract.errors import StorageError
from bea._core.config.home import Home
from bea._core.journal.database import DamagedError, Storage
from bea._core.journal.journal import Journal
from bea._core.upkeep import integrity, limits
from bea._core.upkeep.backups import newest_good_backup


@asynccontextmanager
async def open_journal(home: Home, clock: Clock) -> AsyncIterator[Journal]:
    """Raises DamagedError, with the cure, if bea.db is damaged now or turns out to be while it is open."""
    try:
        await anyio.to_thread.run_sync(integrity.check_before_opening, home)
        journal = Journal(Storage(home.database), clock)
        try:
            await journal.open()
            await anyio.to_thread.run_sync(integrity.note_in_use, home)
            yield journal
        finally:
            with anyio.CancelScope(shield=True):
                await _close(home, journal.storage)
    except DamagedError as error:
        cure = await anyio.to_thread.run_sync(_how_to_recover, home)
        raise DamagedError(f"{error} {cure}") from None


async def copy_limits(home: Home, storage: Storage) -> None:
    """Write the spend, mutes and pause to their copy outside bea.db."""
    with suppress(StorageError):  # the last copy stays
        current = await storage.read(lambda db: limits.read_limits(db.conn))
        await anyio.to_thread.run_sync(limits.save_copy, home, current)


async def _close(home: Home, storage: Storage) -> None:
    try:
        if await _has_tables(storage):
            await copy_limits(home, storage)
    finally:
        storage._close()
    await anyio.to_thread.run_sync(integrity.note_damage if storage._damage else integrity.note_clean_stop, home)


async def _has_tables(storage: Storage) -> bool:
    """Opening may have failed before they were made."""
    try:
        return await storage.read(lambda db: db["spend"].exists())
    except StorageError:
        return False


def _how_to_recover(home: Home) -> str:
    if backup := newest_good_backup(home):
        afresh = f"To start with no past instead, move bea.db and {home.backups.name}/ out of {home.path}."
        return f"`bea restore` brings back the newest good backup, {backup}. {afresh}"
    afresh = f"To start with no past, move bea.db and any {home.backups.name}/ out of {home.path}."
    return f"There is no good backup in {home.backups}. If you have one elsewhere, run `bea restore FILE`. {afresh}"
