"""What is being looked for: keywords, meaning, who and when."""

import math
from datetime import date, datetime
from typing import Any

import numpy as np
import regex
from attrs import frozen

from bea_memory.index.dates import Days, days_in
from bea_memory.index.embedder import Embedder, Vectors, unpack
from bea_memory.index.search import Search
from bea_memory.index.snapshot import Array, Snapshot
from bea_memory.index.words import ASKS, PERSONAL, keywords, spellings, traits
from bea_memory.store.sql import Db

_MAX_CHARACTERS = 1000
_MAX_KEYWORDS = 24
_MAX_NEW_WORDS = 3  # each costs a run of the model
_EPOCH = date(1970, 1, 1)
_CALENDAR_DAYS = 50_000
_TOKEN = regex.compile(r"@?(\w+)(?:['’]s\b)?")
_ASKS_WHEN = regex.compile(r"\b(when|how long|(what|which) (day|date|month|year))\b", regex.I)


@frozen
class Term:
    """One keyword of a query. The rarer it is, the more a match counts."""

    keyword: str
    rarity: float
    items: Array
    """The ids of the newest items that have it."""


@frozen
class Query:
    """A search, as far as it was understood."""

    terms: list[Term]
    vector: Vectors | None
    word_vectors: dict[str, Vectors]
    speakers: list[int]
    calendar: Array | None
    """For each day since 1970, how well it fits the dates in the query."""
    seeks: bool
    """It asks for something. "I slept badly last night" does not ask for last night's lines."""
    asks_when: bool
    now: datetime

    @property
    def weight(self) -> float:
        """What a sum of rarities is divided by, so that short and long queries score alike."""
        return math.hypot(*(term.rarity for term in self.terms if len(term.items))) or 1.0

    def date_fit(self, ts: Array) -> Any:
        if self.calendar is None:
            return 0.0
        offset = self.now.utcoffset()
        days = (ts + (offset.total_seconds() if offset else 0)) / 86400
        return self.calendar.take(days.astype(np.int32), mode="clip")


def understand(db: Db, snapshot: Snapshot, embedder: Embedder, search: Search, now: datetime) -> Query:
    text = search.text[:_MAX_CHARACTERS].encode(errors="replace").decode()
    days, undated = days_in(text, now.date())
    terms = [_term(db, snapshot, keyword) for keyword in (keywords(undated) or keywords(text))[:_MAX_KEYWORDS]]

    speakers, names = _people_named(terms, snapshot)
    if search.asker and not speakers and traits(text) & PERSONAL:
        speakers = [code for (account, _), code in snapshot.speakers.items() if account == search.asker]
    topical = [term for term in terms if term.keyword not in names]
    if topical:
        terms = topical
        text = _TOKEN.sub(lambda match: "" if " ".join(keywords(match[1])) in names else match[0], text)

    vector = None
    word_vectors: dict[str, Vectors] = {}
    if embedder.ready and snapshot.vectors and embedder.reads(text):
        vector, word_vectors = _embed(text, terms, snapshot, embedder)
    calendar = _calendar(days) if days else None
    seeks = not search.unasked or bool(traits(text) & ASKS)
    return Query(terms, vector, word_vectors, speakers, calendar, seeks, bool(_ASKS_WHEN.search(text)), now)


def _people_named(terms: list[Term], snapshot: Snapshot) -> tuple[list[int], set[str]]:
    """The speakers whom the terms may name, and the keywords that are nothing but names.

    A name asks for what that person said, not for the lines that greet them. But someone called "minecraft" must not
    take the word, so it counts as a name only as far as they speak more than it is used.
    """
    speakers: list[int] = []
    names = set[str]()
    for term in terms:
        called = snapshot.speakers_by_keyword.get(term.keyword, [])
        lines = sum(snapshot.lines_by_speaker[speaker] for speaker in called)
        if lines * 10 >= len(term.items):
            speakers += called
        if lines and lines >= len(term.items):
            names.add(term.keyword)
    return speakers, names


def _embed(text: str, terms: list[Term], snapshot: Snapshot, embedder: Embedder) -> tuple[Vectors, dict[str, Vectors]]:
    """The vector of the text, and those of its keywords."""
    wanted = {term.keyword for term in terms}
    written = {keyword: word for keyword, word in spellings(text).items() if keyword in wanted}
    new = [keyword for keyword in written if keyword not in snapshot.lexicon][:_MAX_NEW_WORDS]
    vector, *of_new_words = embedder.embed([text, *(written[keyword] for keyword in new)])
    known = {key: unpack([snapshot.lexicon[key]])[0] for key in written if key in snapshot.lexicon}
    return vector, known | dict(zip(new, of_new_words, strict=True))


def _term(db: Db, snapshot: Snapshot, keyword: str) -> Term:
    """A common word is followed only so far back, which bounds the time. How far that was tells how common it is."""
    limit = max(2000, snapshot.size // 50)
    query = """
        SELECT coalesce(group_concat(rowid), '')
        FROM (SELECT rowid FROM memory_keywords WHERE memory_keywords MATCH ? ORDER BY rowid DESC LIMIT ?)
    """
    (joined,) = db.conn.execute(query, [f'"{keyword}"', limit]).fetchone()
    items = np.fromstring(joined, np.int64, sep=",")
    count = float(len(items))
    if count == limit:
        count *= snapshot.size / max(limit, snapshot.size - int(np.searchsorted(snapshot["id"], items.min())))
    # In a store of a few lines every word would seem common.
    return Term(keyword, math.log(1 + (snapshot.size + 100) / (count + 1)), items)


def _calendar(spans: list[Days]) -> Array:
    """People tell of a thing in the days after it, and less often just before."""
    days = np.arange(_CALENDAR_DAYS, dtype=np.float32)
    fit = np.zeros(_CALENDAR_DAYS, np.float32)
    for first, last in spans:
        before = (first - _EPOCH).days - days
        after = days - (last - _EPOCH).days
        fit = np.maximum(fit, np.exp(-np.maximum(before / 2, after / 7).clip(0, 30)))
    return fit
