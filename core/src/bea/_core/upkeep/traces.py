"""Finding the events that hold something of a person, by where they came from and whom they are about."""

import json
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any

import attrs

from bea._contract.events import MIXED, PUBLIC
from bea._core.journal.rows import AMONG, listed
from bea._core.upkeep.attribution import Deed, Line, Subject
from bea._core.upkeep.naming import Name, telling_words

if TYPE_CHECKING:
    from sqlite_utils import Database

_EARLIER_LINES = 5000
# An amendment or a delivery leaves with its target. The rest are bookkeeping, or the owner's own words.
_DEEDS = """
    SELECT seq, type, audience, conversation, turn, text, json_extract(data, '$.call.arguments'),
        coalesce(json_extract(data, '$.reply_to'), json_extract(data, '$.message_id'), '')
    FROM events WHERE seq > ? AND author IS NULL AND +type NOT IN (
        'frame', 'step', 'turn', 'cost', 'recap', 'handoff', 'mute', 'pause', 'note', 'forgotten',
        'amendment', 'delivery'
    ) ORDER BY seq
"""
_READ = """
    SELECT line.seq, line.conversation, line.id, coalesce(line.author_name, ''), line.text,
        json_extract(line.data, '$.priority') = 1
    FROM events AS frame, json_each(frame.data, '$.lines') AS listed, events AS line
    WHERE frame.turn = ? AND frame.turn != '' AND +frame.type = 'frame' AND +frame.seq < ? AND line.seq = listed.value
"""


@attrs.frozen
class Traces:
    """Attributes:
    conversations: the private ones in which nobody else spoke.
    turns: those that read a line of theirs.
    arguments: the texts that she gave to tools for them, and for nobody else.
    """

    audience_by_seq: dict[int, str]
    conversations: frozenset[str]
    names: tuple[Name, ...]
    turns: frozenset[str]
    arguments: frozenset[str]


def find_traces(db: "Database", authors: Collection[str]) -> Traces:
    """Their events, their private conversations, her answers to them, and what she said of them."""
    query = f"SELECT seq, audience, conversation, id, author_name, text FROM events WHERE author {AMONG} ORDER BY seq"
    own = db.execute(query, [listed(authors)]).fetchall()
    if not own:
        return Traces({}, frozenset(), (), frozenset(), frozenset())
    found = {seq: audience for seq, audience, *_ in own}
    private = _held_alone(db, authors, set(found.values()))
    found |= dict(db.execute(f"SELECT seq, audience FROM events WHERE audience {AMONG}", [listed(private)]))
    frames = f"SELECT turn FROM events, json_each(data, '$.lines') WHERE events.type = 'frame' AND value {AMONG}"
    turns = frozenset(turn for (turn,) in db.execute(frames, [listed(found)]))
    subject = _subject(db, authors, own)

    for_them, for_others = set[str](), set[str]()
    for seq, kind, audience, conversation, turn, text, arguments, replies_to in db.execute(_DEEDS, [own[0][0]]):
        given = list(_texts(json.loads(arguments))) if kind == "call" and arguments else []
        words, result = ("\n".join(given), text) if kind == "call" else (text, "")
        deed = Deed(seq, conversation, words, result, str(replies_to))
        is_in_doubt = seq not in found and _deserves_a_look(deed, subject, in_their_turn=turn in turns)
        if is_in_doubt and subject.owns(deed, _read_before(db, turn, seq, found)):
            found[seq] = audience
        (for_them if seq in found else for_others).update(map(plain, given))
    return Traces(found, private, tuple(subject.names), turns, frozenset(for_them - for_others))


def plain(text: str) -> str:
    """The form in which an argument is compared with what a skill stored of it."""
    return " ".join(text.casefold().replace("_", " ").split())


def _held_alone(db: "Database", authors: Collection[str], audiences: set[str]) -> frozenset[str]:
    private = audiences - {PUBLIC, MIXED}
    query = f"SELECT DISTINCT audience FROM events WHERE audience {AMONG} AND author IS NOT NULL AND author NOT {AMONG}"
    return frozenset(private - {audience for (audience,) in db.execute(query, [listed(private), listed(authors)])})


def _subject(db: "Database", authors: Collection[str], own: list[Any]) -> Subject:
    first_use: dict[str, int] = {}
    for seq, _, _, _, name, _ in own:
        first_use.setdefault(name, seq)
    query = f"SELECT DISTINCT author_name FROM events WHERE author IS NOT NULL AND author NOT {AMONG}"
    taken = {name.casefold() for (name,) in db.execute(query, [listed(authors)])}
    names = []
    for text, since in first_use.items():
        earlier = _said_before(db, authors, since)
        name = Name(text, since, is_also_word=Name(text).occurs_in(earlier))
        names.append(attrs.evolve(name, is_shared=text.casefold() in taken or name.is_written_as_name_in(earlier)))
    their_words = telling_words(" ".join(text for *_, text in own))
    own_words = their_words - telling_words(_said_before(db, authors, own[0][0]))
    return Subject(names, {(conversation, id) for _, _, conversation, id, *_ in own}, frozenset(own_words))


def _said_before(db: "Database", authors: Collection[str], seq: int) -> str:
    query = f"""
        SELECT substr(text, 1, 1000) FROM events WHERE seq < ? AND +type IN ('perception', 'speech', 'message')
        AND coalesce(author, '') NOT {AMONG} ORDER BY seq DESC LIMIT {_EARLIER_LINES}
    """
    return "\n".join(text for (text,) in db.execute(query, [seq, listed(authors)]))


def _read_before(db: "Database", turn: str, seq: int, theirs: Collection[int]) -> list[Line]:
    return [
        Line(conversation, id, name, text, bool(is_addressed), is_theirs=line in theirs)
        for line, conversation, id, name, text, is_addressed in db.execute(_READ, [turn, seq])
    ]


def _deserves_a_look(deed: Deed, subject: Subject, *, in_their_turn: bool) -> bool:
    """Most of her past does not, and then its turn need not be read."""
    if in_their_turn or (deed.conversation, deed.replies_to) in subject.line_ids:
        return True
    return any(name.occurs_in(f"{deed.words}\n{deed.result}") for name in subject.names)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
