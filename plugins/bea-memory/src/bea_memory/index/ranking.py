"""Ranking, in three passes: a rough score for everything, an exact one for a few, and then the talk around them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from attrs import frozen

from bea_memory.index.embedder import unit, unpack
from bea_memory.index.query import Query
from bea_memory.index.search import Search
from bea_memory.index.snapshot import Array, Snapshot
from bea_memory.index.words import ASKS, ENDS_ASKING, PERSONAL, TELLS_WHEN, fold
from bea_memory.store.sql import AMONG, Db, listed

_CANDIDATES = 200
_EXPANDED = 50
_REACH = 2
_KINDRED = 0.55  # two words this close in meaning count as a partial match

# What each sign of relevance is worth: a linear fit, rounded. benchmarks/recall.py says on what.
_MEANING = 3.7
_KEYWORDS = 1.2
_KINDRED_WORDS = 2.0
_KEYWORDS_NEARBY = 1.8
_SPEAKER = 2.6
_DATE = 5.0
_TELLS_WHEN = 2.0
_PERSONAL = 0.4
_ENDS_ASKING = -0.5
_OPENS_STRETCH = 0.7
_RECENT = 0.3
# These are shares of another line's match.
_QUESTION_BEFORE = 1.0
_TWO_BEFORE = 0.4
_NEXT = 0.2
_BEST_IN_STRETCH = 1.2


class Row(NamedTuple):
    """An item of the index. It stands for a line (`seq`) or for a note."""

    id: int
    seq: int | None
    note: int | None
    name: str
    stretch: int
    place: int
    traits: int
    keywords: str
    vector: bytes | None


@frozen
class Hit:
    """A row that a search found. `fits` says that it resembles the query by itself."""

    row: Row
    score: float
    fits: bool


class _Signs(NamedTuple):
    """What is known of each row by itself."""

    score: Array
    match: Array
    """By words and meaning alone."""
    has: Array
    """Whether it has each term."""
    fits: Array
    related: Array


_SELECT = """
    SELECT i.id, i.seq, i.note, i.name, i.stretch, i.place, i.traits, i.keywords, v.vector
    FROM {} LEFT JOIN memory_vectors v ON v.item = i.id AND v.model = ? WHERE {}
"""
_BY_ID = _SELECT.format("memory_items i", f"i.id {AMONG}")
_BY_PLACE = _SELECT.format(
    "json_each(?) j CROSS JOIN memory_items i",
    "i.stretch = json_extract(j.value, '$[0]') AND i.place = json_extract(j.value, '$[1]')",
)


def rank(db: Db, snapshot: Snapshot, allowed: Array, search: Search, query: Query, floor: float) -> list[Hit]:
    browsing = not search.text.strip()
    rough = snapshot["ts"].copy() if browsing else _rough_scores(snapshot, query)
    rough[~allowed] = -np.inf
    count = min(max(_CANDIDATES, search.k * 2), snapshot.size)
    best = np.argpartition(rough, -count)[-count:]
    best = best[allowed[best]]
    rows = [Row(*row) for row in db.conn.execute(_BY_ID, [snapshot.model, listed(snapshot["id"][best].tolist())])]
    if not rows:
        return []
    if browsing:
        times = snapshot["ts"][_positions(snapshot, rows)]
        return [Hit(rows[index], 0.0, True) for index in np.argsort(times, kind="stable")[::-1][: search.k]]

    signs = _signs(snapshot, query, rows, floor)
    if not signs.fits.any():
        return []
    leaders = [rows[index] for index in np.argsort(-signs.score)[:_EXPANDED]]
    around = {(row.stretch, row.place + step) for row in leaders for step in range(-_REACH, _REACH + 1)}
    missing = listed(around - {(row.stretch, row.place) for row in rows})
    newest = snapshot["id"][-1]
    more = [Row(*row) for row in db.conn.execute(_BY_PLACE, [missing, snapshot.model]) if row[0] <= newest]
    if more:
        rows += more
        signs = _Signs(*map(np.concatenate, zip(signs, _signs(snapshot, query, more, floor), strict=True)))

    scores, fits, related = _in_context(query, rows, signs)
    wanted = related & allowed[_positions(snapshot, rows)]
    order = [index for index in np.argsort(-scores, kind="stable") if wanted[index]][: search.k]
    return [Hit(rows[index], float(scores[index]), bool(fits[index])) for index in order]


def allowed_by(search: Search, snapshot: Snapshot) -> Array:
    allowed = np.ones(snapshot.size, np.bool_)
    if search.readable is not None:
        allowed &= _among(snapshot["audience"], [snapshot.audiences.get(each, -1) for each in search.readable])
    if search.window_start is not None:
        allowed &= snapshot["window_seq"] < max(1, search.window_start)
    if search.accounts or search.name:
        name = fold(search.name)
        codes = [
            code
            for (account, called), code in snapshot.speakers.items()
            if account in search.accounts or (name and fold(called) == name)
        ]
        allowed &= _among(snapshot["speaker"], codes)
    if search.since is not None:
        allowed &= snapshot["ts"] >= search.since
    if search.until is not None:
        allowed &= snapshot["ts"] < search.until
    return allowed


def _rough_scores(snapshot: Snapshot, query: Query) -> Array:
    scores = np.linspace(0, _RECENT, snapshot.size, dtype=np.float32)
    if query.vector is not None:
        scores += _MEANING * snapshot.similarities(query.vector)
    for term in query.terms:
        scores[snapshot.positions(term.items)[0]] += (_KEYWORDS + _KEYWORDS_NEARBY) * term.rarity / query.weight
    if query.speakers:
        # At half weight, or someone who talks a lot would crowd out every line that they answer.
        scores += np.float32(_SPEAKER / 2) * _among(snapshot["speaker"], query.speakers)
    scores += _DATE / 2 * query.date_fit(snapshot["ts"])
    return scores


def _signs(snapshot: Snapshot, query: Query, rows: Sequence[Row], floor: float) -> _Signs:
    stems = [set(row.keywords.split()) for row in rows]
    rarities = np.array([term.rarity for term in query.terms])
    has = np.array([[term.keyword in each for term in query.terms] for each in stems], np.bool_)
    by_keywords = has @ rarities / query.weight / np.array([0.7 + 0.3 * len(each) / 14 for each in stems])
    share = has @ rarities / (rarities.sum() or 1)

    cosine = np.zeros(len(rows))
    meaning = np.zeros(len(rows))
    embedded = np.zeros(len(rows), np.bool_)
    blobs = [row.vector for row in rows if row.vector]
    if query.vector is not None and blobs:
        vectors = unpack(blobs)
        embedded = np.array([bool(row.vector) for row in rows])
        cosine[embedded] = vectors @ query.vector
        meaning[embedded] = unit(vectors - snapshot.mean) @ query.vector  # less what all her lines have in common

    places = _positions(snapshot, rows)
    traits = np.array([row.traits for row in rows])
    times = snapshot["ts"][places]
    named = _among(snapshot["speaker"][places], query.speakers)
    dated = np.zeros(len(rows)) + query.date_fit(times)
    score = (
        _MEANING * meaning
        + _KEYWORDS * by_keywords
        + _KINDRED_WORDS * (_kinship(snapshot, query, stems) * ~has) @ rarities / (query.weight + 2)
        + _SPEAKER * named
        + _DATE * dated
        + _TELLS_WHEN * query.asks_when * (traits & TELLS_WHEN > 0)
        + _PERSONAL * (traits & PERSONAL > 0)
        + _ENDS_ASKING * (traits & ENDS_ASKING > 0)
        + _OPENS_STRETCH / (1 + np.array([row.place for row in rows]) // 2)
        + _RECENT / (1 + 0.1 * np.abs(query.now.timestamp() - times) / 86400)
    )
    # Words and meaning can each vouch for a line alone, or do it together with less.
    fits = np.where(embedded, (cosine + floor * share >= floor) | (share >= 0.5), share >= 0.2)
    fits |= (dated == 1) & query.seeks
    fits |= named & all(term.keyword in snapshot.speakers_by_keyword for term in query.terms)
    return _Signs(score, 2 * meaning + 0.7 * by_keywords, has, fits, fits | (share > 0) | (cosine >= floor / 2))


def _kinship(snapshot: Snapshot, query: Query, stems: Sequence[set[str]]) -> Array:
    """For each row and term, how close the row's nearest word is: "puppy" for "dog"."""
    kinship = np.zeros((len(stems), len(query.terms)))
    known = [stem for stem in set[str]().union(*stems) if stem in snapshot.lexicon] if query.word_vectors else []
    vectors = unpack([snapshot.lexicon[stem] for stem in known]) if known else None
    for index, term in enumerate(query.terms):
        if vectors is not None and term.keyword in query.word_vectors:
            closeness = vectors @ query.word_vectors[term.keyword]
            kin = {known[each]: closeness[each] for each in np.flatnonzero(closeness > _KINDRED)}
            for row, each in enumerate(stems):
                if not each.isdisjoint(kin):
                    kinship[row, index] = max(kin[stem] for stem in kin.keys() & each)
    return kinship


def _in_context(query: Query, rows: Sequence[Row], signs: _Signs) -> tuple[Array, Array, Array]:
    """An answer often shares no word with what is sought, while the question before it does."""
    index_of = {(row.stretch, row.place): index for index, row in enumerate(rows)}
    steps = range(-_REACH, _REACH + 1)
    neighbours = {step: np.array([index_of.get((r.stretch, r.place + step), -1) for r in rows]) for step in steps}

    def beside(values: Array, step: int) -> Array:
        return np.asarray(np.concatenate([values, np.zeros_like(values[:1])])[neighbours[step]])

    asks = np.array([row.traits & ASKS > 0 for row in rows])
    nearby = np.any([beside(signs.has, step) for step in steps], axis=0)
    _, stretches = np.unique([row.stretch for row in rows], return_inverse=True)
    best = np.zeros(len(rows))
    np.maximum.at(best, stretches, signs.match)
    scores = (
        signs.score
        + _KEYWORDS_NEARBY * (nearby @ np.array([term.rarity for term in query.terms])) / query.weight
        + _QUESTION_BEFORE * beside(signs.match * asks, -1)
        + _TWO_BEFORE * beside(signs.match, -2)
        + _NEXT * beside(signs.match, 1)
        + _BEST_IN_STRETCH * best[stretches]
    )
    related = signs.related | np.any([beside(signs.fits, step) for step in steps], axis=0)
    return scores, signs.fits | beside(signs.fits & asks, -1), related


def _positions(snapshot: Snapshot, rows: Sequence[Row]) -> Array:
    return np.asarray(np.searchsorted(snapshot["id"], [row.id for row in rows]))


def _among(codes: Array, wanted: Sequence[int]) -> Array:
    return np.isin(codes, wanted, kind="sort")  # for a few codes this compares, where the default builds a table
