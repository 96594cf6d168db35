"""bea.db, used from threads so that the loop never waits for the disk."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import anyio

from bea._contract.errors import StorageError

if TYPE_CHECKING:
    from sqlite_utils import Database

T = TypeVar("T")
Migration = str | Callable[["Database"], object]

_READERS = 4
_BUSY_SECONDS = 30


class DamagedError(StorageError):
    """Nothing more may be written."""


class Storage:
    """Runs functions on bea.db. Each gets a `sqlite_utils.Database`, in a worker thread."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writing = anyio.CapacityLimiter(1)
        self._reading = anyio.CapacityLimiter(_READERS)
        self._writer: Database | None = None
        self._readers: list[Database] = []
        self._damage: DamagedError | None = None  # once anyone has seen damage, nobody writes

    async def read(self, function: Callable[["Database"], T]) -> T:
        """It sees one moment of the database, and never holds up a write."""
        return await anyio.to_thread.run_sync(self._read, function, limiter=self._reading)

    async def write(self, function: Callable[["Database"], T]) -> T:
        """One transaction, on the disk when this returns. Keep it short: the journal waits behind it."""
        return await self._exclusive(lambda db: _in_transaction(db, "BEGIN IMMEDIATE", function))

    async def _exclusive(self, function: Callable[["Database"], T]) -> T:
        def run() -> T:
            if self._damage:
                raise DamagedError(str(self._damage))
            with self._noting_damage():
                self._writer = self._writer or connect(self._path)
                return function(self._writer)

        return await anyio.to_thread.run_sync(run, limiter=self._writing)

    def _read(self, function: Callable[["Database"], T]) -> T:
        with self._noting_damage():
            try:
                db = self._readers.pop()
            except IndexError:
                db = connect(self._path)
                db.execute("PRAGMA query_only = ON")
            try:
                return _in_transaction(db, "BEGIN", function)
            finally:
                self._readers.append(db)

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            with translating(self._path):
                yield
        except DamagedError as error:
            self._damage = error
            raise

    @property
    def _busy(self) -> bool:
        return bool(self._writing.borrowed_tokens or self._reading.borrowed_tokens)

    def _close(self) -> None:
        for db in filter(None, [*self._readers, self._writer]):
            db.close()
        self._readers, self._writer = [], None


def connect(path: Path) -> "Database":
    from sqlite_utils import Database  # slow to import, and `bea --help` has no use for it

    connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, check_same_thread=False)
    try:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")  # an acknowledgement must survive a power cut
        connection.execute("PRAGMA secure_delete = ON")  # what is forgotten leaves the free pages too
    except sqlite3.Error:
        connection.close()
        raise
    return Database(connection, execute_plugins=False)


def _in_transaction(db: "Database", begin: str, function: Callable[["Database"], T]) -> T:
    db.conn.execute(begin)
    try:
        result = function(db)
        db.commit()
    finally:
        db.rollback()
    return result


@contextmanager
def translating(path: Path) -> Iterator[None]:
    """Turn the faults of the disk, not those of a query, into messages."""
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise damaged(path, str(error)) from None
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise StorageError(
                f"Cannot write {path} ({error}). The disk is full or failing: free some space."
            ) from None
        if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
            raise StorageError(f"Cannot open {path} ({error}). Check the folder's permissions.") from None
        if code == sqlite3.SQLITE_BUSY:
            raise StorageError(f"Another program has held {path} for {_BUSY_SECONDS} s. Close it.") from None
        raise


def damaged(path: Path, detail: str) -> DamagedError:
    return DamagedError(f"{path} is damaged ({detail}) and was left as it is.")


def migrate(db: "Database", owner: str, migrations: Sequence[Migration]) -> None:
    """Run the owner's migrations that this database has not had. Call it inside a transaction."""
    db.execute("CREATE TABLE IF NOT EXISTS migrations (owner TEXT PRIMARY KEY, version INTEGER NOT NULL)")
    (version,) = db.execute("SELECT version FROM migrations WHERE owner = ?", [owner]).fetchone() or (0,)
    if version > len(migrations):
        raise StorageError(f"bea.db was written by a newer version of {owner}. Upgrade it again.")
    for number, migration in enumerate(migrations[version:], start=version + 1):
        if isinstance(migration, str):
            db.executescript(migration)
        else:
            migration(db)
        db.execute("INSERT OR REPLACE INTO migrations VALUES (?, ?)", [owner, number])
