"""Finding the events that hold something of a person."""

from collections.abc import Collection
from functools import lru_cache
from typing import TYPE_CHECKING

import attrs
import regex

from bea._core.events import MIXED, PUBLIC
from bea._core.journal.rows import AMONG, listed
from bea._core.text import UNSPACED

if TYPE_CHECKING:
    from sqlite_utils import Database

_HERS = "author IS NULL AND type NOT IN ('frame', 'step', 'turn', 'cost', 'recap', 'handoff', 'mute', 'forgotten')"
_WORDS = "text || ' ' || coalesce(json_extract(data, '$.call.arguments'), '')"
_LETTER = rf"[\w--[{UNSPACED}]]"


@attrs.frozen
class Traces:
    audience_by_seq: dict[int, str]
    conversations: frozenset[str]
    """The private ones in which nobody else spoke."""
    names: frozenset[str]
    turns: frozenset[str]
    """Those that read a line of theirs."""


def find_traces(db: "Database", authors: Collection[str]) -> Traces:
    """Their events, their private conversations, her answers to them, and her words that name them."""
    keys = listed(authors)
    query = f"SELECT seq, audience, author_name, json_extract(data, '$.priority') FROM events WHERE author {AMONG}"
    own = db.execute(query, [keys]).fetchall()
    found = {seq: audience for seq, audience, *_ in own}
    names = frozenset(name for _, _, name, _ in own)

    private = set(found.values()) - {PUBLIC, MIXED}
    others = (
        f"SELECT DISTINCT audience FROM events WHERE audience {AMONG} AND author IS NOT NULL AND author NOT {AMONG}"
    )
    private -= {audience for (audience,) in db.execute(others, [listed(private), keys])}
    found |= dict(db.execute(f"SELECT seq, audience FROM events WHERE audience {AMONG}", [listed(private)]))

    addressed = {seq for seq, _, _, priority in own if priority == 1}
    frames = f"SELECT turn, value FROM events, json_each(data, '$.lines') WHERE events.type = 'frame' AND value {AMONG}"
    read = db.execute(frames, [listed(found)]).fetchall()
    turns, answering = frozenset(turn for turn, _ in read), {turn for turn, seq in read if seq in addressed}

    first = min(found, default=0)
    theirs_alone = names
    hers = f"SELECT seq, audience, turn, {_WORDS} FROM events WHERE {_HERS} ORDER BY seq"
    for seq, audience, turn, words in db.execute(hers) if own else ():
        if seq < first:  # a word that she used before they came, such as the name "you", is not theirs alone
            theirs_alone = frozenset(name for name in theirs_alone if not name_pattern(name).search(words))
        elif turn in answering or any(
            name_pattern(name).search(words) for name in (names if turn in turns else theirs_alone)
        ):
            found[seq] = audience
    return Traces(found, frozenset(private), theirs_alone, turns)


@lru_cache(maxsize=256)
def name_pattern(name: str) -> regex.Pattern[str]:
    return regex.compile(rf"(?<!{_LETTER}){regex.escape(name)}(?!{_LETTER})", regex.V1 | regex.IGNORECASE)
