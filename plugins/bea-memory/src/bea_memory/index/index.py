"""The index as a whole: keeping it up to date, and searching it."""

import threading
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import anyio

import bea
from bea_memory.index.embedder import Embedder, pack
from bea_memory.index.query import understand
from bea_memory.index.ranking import Hit, allowed_by, rank
from bea_memory.index.search import Search
from bea_memory.index.snapshot import Snapshot
from bea_memory.index.words import spellings
from bea_memory.records import Note, Recollection
from bea_memory.settings import MemorySettings
from bea_memory.store import items, notes
from bea_memory.store.follower import Follower
from bea_memory.store.lines import account_of, is_hers, is_memory
from bea_memory.store.sql import AMONG, Db, column, listed, set_state, state

_BATCH = 32
_LEXICON_WORDS = 20_000


class Index:
    """Every line and note, by keywords and by meaning."""

    def __init__(self, host: bea.Host, settings: MemorySettings) -> None:
        own = settings.embedding_cache_dir.strip()
        cache = host.home / Path(own).expanduser() if own else host.cache / "embeddings"
        self.embedder = Embedder(settings.model_for(host.config.language), cache, host.home)
        self.follower = Follower(host, "indexed", items.index_lines)
        self._host = host
        self._floor = settings.min_similarity
        self._snapshot = Snapshot(self.embedder.id)
        self._lock = threading.Lock()
        self._turns = anyio.Lock()  # so that a search gets in between two pages of a long load

    @property
    def size(self) -> int:
        return self._snapshot.size

    @property
    def has_vectors(self) -> bool:
        return bool(self._snapshot.vectors)

    async def reaches_before(self, window_start: int) -> bool:
        """Whether it holds anything that her window does not."""
        query = "SELECT 1 FROM memory_items WHERE window_seq < ? LIMIT 1"
        return bool(await self._host.storage.read(lambda db: column(db, query, max(1, window_start))))

    async def refresh(self) -> None:
        """Bring what is held in memory up to date."""

        def load_page(db: Db) -> bool:
            with self._lock:
                self._snapshot.prune(db)
                return self._snapshot.refresh(db)

        more = True
        while more:
            async with self._turns:
                more = await self._host.storage.read(load_page)

    async def search(self, search: Search) -> list[Recollection]:
        now = self._host.clock.local()

        def find(db: Db) -> tuple[list[Hit], dict[int, Note]]:
            snapshot = self._snapshot
            with self._lock:
                snapshot.refresh(db)
                allowed = allowed_by(search, snapshot)
                if not allowed.any():
                    return [], {}
                query = understand(db, snapshot, self.embedder, search, now)
                hits = rank(db, snapshot, allowed, search, query, self._floor)
            return hits, {note.id: note for note in notes.by_id(db, (hit.row.note for hit in hits if hit.row.note))}

        async with self._turns:
            hits, written = await self._host.storage.read(find)
        said = await self._lines([hit.row.seq for hit in hits])
        found = [self._recollection(hit, said.get(hit.row.seq or 0), written.get(hit.row.note or 0)) for hit in hits]
        # The journal has the last word on what exists and who may hear it.
        return [each for each in found if each and (search.readable is None or each.audience in search.readable)]

    async def unembedded(self) -> int:
        query = "SELECT count(*) FROM memory_items WHERE id > ?"
        return int(await self._host.storage.read(lambda db: column(db, query, self._embedded_through(db))[0]))

    async def embed_backlog(self) -> None:
        """Give a vector to each item that has none from this model. It resumes wherever it was stopped."""
        total = await self.unembedded()
        done = 0
        while count := await self._embed_batch():
            done += count
            if total > 10 * _BATCH and done < total:
                self._host.progress("Embedding memories", done, total)
        if total > 10 * _BATCH:
            self._host.progress("Embedding memories", total, total)

    async def _embed_batch(self) -> int:
        def next_items(db: Db) -> tuple[list[tuple[int, int | None, int | None]], dict[int, str]]:
            query = "SELECT id, seq, note FROM memory_items WHERE id > ? ORDER BY id LIMIT ?"
            rows = db.conn.execute(query, [self._embedded_through(db), _BATCH]).fetchall()
            return rows, {note.id: note.text for note in notes.by_id(db, (row[2] for row in rows))}

        rows, written = await self._host.storage.read(next_items)
        if not rows:
            return 0
        said = {seq: line.text for seq, line in (await self._lines([row[1] for row in rows])).items()}
        texts = {item: said.get(seq or 0) or written.get(note or 0, "") for item, seq, note in rows}
        words = await self._host.storage.read(partial(self._new_words, " ".join(t[:1000] for t in texts.values())))
        vectors = await anyio.to_thread.run_sync(self.embedder.embed, [*texts.values(), *words.values()])
        packed = [pack(vector) for vector in vectors]
        by_item = dict(zip(texts, packed[: len(texts)], strict=True))
        by_word = dict(zip(words, packed[len(texts) :], strict=True))
        await self._host.storage.write(partial(self._store, by_item, by_word))
        return len(rows)

    def _embedded_through(self, db: Db) -> int:
        return state(db, "embedded") if state(db, "embedded_by") == self.embedder.id else 0

    def _new_words(self, text: str, db: Db) -> dict[str, str]:
        words = spellings(text)
        query = f"SELECT keyword FROM memory_lexicon WHERE model = ? AND keyword {AMONG}"
        known = set(column(db, query, self.embedder.id, listed(words)))
        (size,) = column(db, "SELECT count(*) FROM memory_lexicon")
        return {key: word for key, word in words.items() if key not in known} if size < _LEXICON_WORDS else {}

    def _store(self, by_item: Mapping[int, bytes], by_word: Mapping[str, bytes], db: Db) -> None:
        """Only for what is still there: someone may have been forgotten while the model ran."""
        model = self.embedder.id
        through = self._embedded_through(db)
        if not through:
            db.conn.execute("DELETE FROM memory_lexicon WHERE model != ?", [model])
        db.conn.executemany(
            "INSERT OR REPLACE INTO memory_vectors SELECT NULL, id, ?, ? FROM memory_items WHERE id = ?",
            [(model, vector, item) for item, vector in by_item.items() if item > through],
        )
        db.conn.executemany(
            "INSERT OR IGNORE INTO memory_lexicon SELECT NULL, ?, ?, ? FROM memory_keywords(?) LIMIT 1",
            [(keyword, model, vector, f'"{keyword}"') for keyword, vector in by_word.items()],
        )
        set_state(db, "embedded", max(through, *by_item))
        set_state(db, "embedded_by", model)

    async def _lines(self, seqs: Sequence[int | None]) -> dict[int, bea.Event]:
        wanted = list(filter(None, seqs))
        return {line.seq: line for line in await self._host.journal.get(wanted) if is_memory(line)} if wanted else {}

    def _recollection(self, hit: Hit, line: bea.Event | None, note: Note | None) -> Recollection | None:
        her_name = self._host.config.persona.name
        if line:
            return Recollection(
                id=line.id,
                text=line.text,
                author=her_name if is_hers(line) else hit.row.name,
                ts=line.ts,
                kind="line",
                hers=is_hers(line),
                account=account_of(line),
                conversation=line.conversation,
                audience=line.audience,
                score=hit.score,
                fits=hit.fits,
            )
        if note:
            return Recollection(
                id=f"note:{note.id}",
                text=note.text,
                author=hit.row.name or note.account or her_name,
                ts=note.ts,
                kind=note.kind,
                hers=note.hers,
                account=note.account,
                conversation="",
                audience=note.audience,
                score=hit.score,
                fits=hit.fits,
            )
        return None
