"""The part of the index that is scanned whole, held in arrays: about 90 bytes an item."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bea_memory.index.embedder import Vectors, unpack
from bea_memory.index.words import keywords
from bea_memory.store.sql import REMOVALS, Db, column, state

Array = NDArray[Any]

_PAGE = 5000
_MEAN_PRIOR = 50  # the mean of a handful of vectors says little, so it starts near zero
_COLUMNS = {"id": np.int64, "window_seq": np.int64, "ts": np.float64, "audience": np.int32, "speaker": np.int32}


class Snapshot:
    """It only proposes candidates, which are then read from the database. So a stale entry does no harm."""

    def __init__(self, model: int) -> None:
        self.model = model
        self.size = 0
        self.audiences: dict[str, int] = {}
        self.speakers: dict[tuple[str, str], int] = {}
        """By account and name."""
        self.speakers_by_keyword: dict[str, list[int]] = {}
        self.lines_by_speaker = Counter[int]()
        self.lexicon: dict[str, bytes] = {}
        self.vectors = 0
        self._columns: dict[str, Array] = {
            name: np.zeros(0, kind) for name, kind in {**_COLUMNS, "embedded": np.bool_}.items()
        }
        self._signs = np.zeros((0, 0), np.uint64)  # a row for each 64 dimensions, so that a scan reads straight on
        self._sum: Any = 0.0
        self._last_item = 0
        self._last_vector = 0
        self._last_word = 0
        self._removals = 0

    def __getitem__(self, name: str) -> Array:
        return self._columns[name][: self.size]

    @property
    def mean(self) -> Vectors:
        return np.asarray(self._sum / (self.vectors + _MEAN_PRIOR), np.float32)

    def refresh(self, db: Db) -> bool:
        """Load a page of what is new. True if there may be more."""
        self._load_words(db)
        return self._load_items(db) or self._load_vectors(db)

    def prune(self, db: Db) -> None:
        """Let go of what forgetting and retention removed."""
        removals = state(db, REMOVALS)
        if removals != self._removals and self.size:
            (ids,) = column(db, "SELECT coalesce(group_concat(id), '') FROM memory_items")
            kept = np.flatnonzero(np.isin(self["id"], np.fromstring(ids, np.int64, sep=",")))
            self._columns = {name: values[kept] for name, values in self._columns.items()}
            self._signs = np.ascontiguousarray(self._signs[:, kept])
            self.size = len(kept)
        self._removals = removals

    def positions(self, ids: Array) -> tuple[Array, Array]:
        """Where those items are, and which of them are here."""
        places = np.searchsorted(self["id"], ids).clip(max=self.size - 1)
        found = self["id"][places] == ids
        return places[found], found

    def similarities(self, vector: Vectors) -> Array:
        """Every item's cosine with the vector, roughly, from the signs in which they differ."""
        differing = np.zeros(self.size, np.uint16)
        for row, word in zip(self._signs, _signs_of(vector[None])[0], strict=False):
            differing += np.bitwise_count(row[: self.size] ^ word)
        rough: Array = (len(vector) / 2 - differing.astype(np.float32)) * (np.pi / len(vector)) * self["embedded"]
        return rough

    def _load_items(self, db: Db) -> bool:
        query = "SELECT id, window_seq, ts, audience, account, name FROM memory_items WHERE id > ? ORDER BY id LIMIT ?"
        rows = db.conn.execute(query, [self._last_item, _PAGE]).fetchall()
        if rows:
            *plain, audiences, accounts, names = zip(*rows, strict=True)
            coded = [self.audiences.setdefault(audience, len(self.audiences)) for audience in audiences]
            speakers = list(map(self._speaker, accounts, names))
            end = self.size + len(rows)
            self._reserve(end)
            for name, values in zip(_COLUMNS, [*plain, coded, speakers], strict=True):
                self._columns[name][self.size : end] = values
            self.lines_by_speaker.update(speakers)
            self.size = end
            self._last_item = rows[-1][0]
        return len(rows) == _PAGE

    def _load_vectors(self, db: Db) -> bool:
        query = "SELECT serial, item, model, vector FROM memory_vectors WHERE serial > ? ORDER BY serial LIMIT ?"
        page = db.conn.execute(query, [self._last_vector, _PAGE]).fetchall()
        by_item = {item: vector for _, item, model, vector in page if model == self.model}
        if by_item and self.size:
            vectors = unpack(list(by_item.values()))
            places, found = self.positions(np.array(list(by_item)))
            signs = _signs_of(vectors[found]).T
            if not len(self._signs):
                self._signs = np.zeros((len(signs), len(self._columns["id"])), np.uint64)
            self._signs[:, places] = signs
            self._columns["embedded"][places] = True
            self._sum = self._sum + vectors.sum(axis=0)
            self.vectors += len(by_item)
        self._last_vector = page[-1][0] if page else self._last_vector
        return len(page) == _PAGE

    def _load_words(self, db: Db) -> None:
        query = "SELECT serial, keyword, vector FROM memory_lexicon WHERE serial > ? AND model = ? ORDER BY serial"
        for serial, keyword, vector in db.conn.execute(query, [self._last_word, self.model]):
            self.lexicon[keyword] = vector
            self._last_word = serial

    def _speaker(self, account: str, name: str) -> int:
        code = self.speakers.get((account, name))
        if code is None:
            code = len(self.speakers)
            self.speakers[account, name] = code
            for keyword in keywords(name):
                if len(keyword) > 1:
                    self.speakers_by_keyword.setdefault(keyword, []).append(code)
        return code

    def _reserve(self, size: int) -> None:
        capacity = len(self._columns["id"])
        if size > capacity:
            more = size * 5 // 4 - capacity
            self._columns = {name: np.pad(values, (0, more)) for name, values in self._columns.items()}
            self._signs = np.pad(self._signs, ((0, 0), (0, more)))


def _signs_of(vectors: Vectors) -> Array:
    bits = np.pad(vectors > 0, ((0, 0), (0, -vectors.shape[1] % 64)))
    return np.packbits(bits, axis=1).view(np.uint64)
