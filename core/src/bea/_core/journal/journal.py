"""Writing the journal in batches, and telling the engine what was written, by this process or another."""

import logging
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING

import anyio
import attrs

from bea._contract.attachments import Attachment
from bea._contract.clock import Clock, Signal
from bea._contract.errors import StorageError, explain
from bea._contract.events import Event
from bea._core.journal import attachments, rows
from bea._core.journal.database import DamagedError, Storage, migrate
from bea._core.journal.reader import JournalReader
from bea._core.journal.schema import MIGRATIONS

if TYPE_CHECKING:
    from sqlite_utils import Database

log = logging.getLogger("bea")
Listener = Callable[[Sequence[Event]], None]
Attached = Mapping[int, Sequence[Attachment]]
"""Pictures and files, by the place of their event among those that are written together."""

_BATCH_EVENTS = 1000
_MAX_WAITING_WRITES = 10_000
_POLL_SECONDS = 0.2


@attrs.define
class _Write:
    """Events that are committed together, and whoever waits for that."""

    events: Sequence[Event]
    rows: list[rows.Row]
    attached: Attached
    done: anyio.Event = attrs.Factory(anyio.Event)
    result: list[Event] | StorageError | None = None
    """The events, only once they are on the disk."""


class Journal:
    """The one writer of events in this process. Listeners hear of each event once it is on the disk.

    Attributes:
        told_through: the seq of the newest event that the listeners have heard of.
    """

    def __init__(self, storage: Storage, clock: Clock) -> None:
        self.storage = storage
        self._clock = clock
        self._grew = Signal()
        self.reader = JournalReader(storage, self._grew)
        self.on_fault: Callable[[StorageError], None] = lambda error: None
        self._listeners: list[Listener] = []
        self._waiting: deque[_Write] = deque()
        self._queued = Signal()
        self._closing = False
        self._damage: DamagedError | None = None
        self._seen = 0
        self.told_through = 0
        self.most_attachment_bytes = 2**62  # until the settings are read
        self._foreign: deque[tuple[int, int]] = deque()  # spans of seqs that other processes wrote
        self._catching_up = anyio.Lock()

    async def open(self) -> None:
        await self.storage.write(lambda db: migrate(db, "bea", MIGRATIONS))
        await self.skip_to_now()

    async def skip_to_now(self) -> None:
        """Listeners will hear of nothing that is already there."""
        self._seen = await self.reader.latest_seq()
        self.told_through = self._seen
        self._foreign.clear()

    def listen(self, listener: Listener) -> None:
        self._listeners.append(listener)

    def publish(self, *events: Event) -> None:
        """Show passing events to the listeners, without storing them."""
        self._tell([attrs.evolve(event, ts=self._clock.now()) for event in events])

    def post(self, *events: Event) -> None:
        """Append without waiting for the commit."""
        if len(self._waiting) < _MAX_WAITING_WRITES:
            self._enqueue(events, {})
        else:
            log.warning("The disk cannot keep up, so a %s event was not recorded.", events[0].type)

    async def append(self, *events: Event, attached: Attached | None = None) -> list[Event]:
        """Commit the events together, and return them with their seqs, less any repeated perception.

        Cancelling the caller does not cancel the write.
        """
        while len(self._waiting) >= _MAX_WAITING_WRITES:
            await self._waiting[0].done.wait()
        write = self._enqueue(events, attached or {})
        await write.done.wait()
        if not isinstance(write.result, list):
            raise write.result or StorageError("Bea stopped before it was stored.")
        return write.result

    async def append_shielded(self, *events: Event, attached: Attached | None = None) -> list[Event]:
        """For a caller that must learn what was committed, even if it is cancelled meanwhile."""
        with anyio.CancelScope(shield=True):
            return await self.append(*events, attached=attached)
        raise AssertionError("Nothing cancels a shielded scope.")

    async def select(self, where: str, parameters: Sequence[object], as_of: int | None = None) -> list[Event]:
        """The events that an SQL condition picks, for the questions that `reader` cannot ask."""
        return await self.storage.read(lambda db: rows.select(db, where, parameters, as_of))

    async def pending(self, *types: str) -> list[Event]:
        """The events of those types that were opened and never settled."""
        where = f"seq IN (SELECT seq FROM pending) AND +type {rows.AMONG} ORDER BY seq"
        return await self.select(where, [rows.listed(types)])

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[None]:
        """Writes are committed inside this, and those still waiting on the way out, even when cancelled."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._write_until_closed)
            try:
                yield
            finally:
                self._closing = True
                self._queued.ring()

    async def follow_other_processes(self) -> None:
        while True:
            await self._clock.poll(_POLL_SECONDS)
            try:
                await self.catch_up()
            except StorageError as error:
                self._fault(error)

    async def catch_up(self) -> None:
        """Tell the listeners what other processes have written."""
        async with self._catching_up:
            await self.storage._exclusive(self._note_foreign)
            while self._foreign:
                after, through = self._foreign[0]
                while page := await self.reader.read(after=after, before=through + 1):
                    after = page[-1].seq
                    self._tell(page)
                self._foreign.popleft()

    async def _write_until_closed(self) -> None:
        with anyio.CancelScope(shield=True):
            while self._waiting or not self._closing:
                if self._waiting:
                    await self._commit(self._next_batch())
                else:
                    await self._queued.wait()

    def _next_batch(self) -> list[_Write]:
        batch = []
        size = 0
        while self._waiting and size < _BATCH_EVENTS:
            write = self._waiting.popleft()
            batch.append(write)
            size += len(write.rows)
        return batch

    def _enqueue(self, events: Sequence[Event], attached: Attached) -> _Write:
        now = self._clock.now()
        write = _Write(events, [rows.to_row(event, now) for event in events], attached)
        self._waiting.append(write)
        self._queued.ring()
        return write

    async def _commit(self, batch: list[_Write]) -> None:
        try:
            if self._damage:
                raise self._damage
            results = await self.storage._exclusive(partial(self._insert, batch))
        except StorageError as error:
            for write in batch:
                write.result = error
            self._fault(error)
        except Exception as error:
            await self._single_out(batch, error)
        else:
            for write, committed in zip(batch, results, strict=True):
                write.result = committed
            self._tell([event for committed in results for event in committed])
        finally:
            for write in batch:
                write.done.set()

    async def _single_out(self, batch: list[_Write], error: Exception) -> None:
        """The disk is fine, and some write cannot be stored. Only its sender may be refused."""
        if len(batch) == 1:
            batch[0].result = StorageError(f"An event could not be stored ({explain(error)}).")
            log.warning("%s", batch[0].result)
            return
        middle = len(batch) // 2
        await self._commit(batch[:middle])
        await self._commit(batch[middle:])

    def _insert(self, batch: list[_Write], db: "Database") -> list[list[Event]]:
        db.conn.execute("BEGIN IMMEDIATE")
        with db.conn:
            self._note_foreign(db)
            results = [_insert_write(db, write) for write in batch]
            if any(write.attached for write in batch):
                attachments.keep_within(db, self.most_attachment_bytes)
            highest = rows.highest_seq(db)
        self._seen = max(self._seen, highest)
        return results

    def _note_foreign(self, db: "Database") -> None:
        highest = rows.highest_seq(db)
        if highest > self._seen:
            self._foreign.append((self._seen, highest))
            self._seen = highest

    def _fault(self, error: StorageError) -> None:
        if isinstance(error, DamagedError):
            self._damage = error
        self.on_fault(error)

    def _tell(self, events: Sequence[Event]) -> None:
        if not events:
            return
        self.told_through = max(self.told_through, events[-1].seq)
        for listener in self._listeners:
            try:
                listener(events)
            except Exception:  # the writer must outlive it, or every append would wait for ever
                log.exception("A part of the engine failed on a %s event:", events[0].type)
        if events[0].seq:
            self._grew.ring()


def _insert_write(db: "Database", write: _Write) -> list[Event]:
    inserted = []
    for place, (event, row) in enumerate(zip(write.events, write.rows, strict=True)):
        if seq := rows.insert(db, row):
            inserted.append(attrs.evolve(event, seq=seq, ts=row[0]))
            attachments.store(db, seq, write.attached.get(place, ()))
    return inserted
