"""Events to rows and back. Every read applies the amendments."""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from bea._contract.events import Amended, Author, Event, Trust
from bea._contract.storable import whole_characters

if TYPE_CHECKING:
    from sqlite_utils import Database

Row = tuple[Any, ...]

_COLUMNS = (
    "ts, type, conversation, id, audience, author, author_name, author_trust, author_bot, turn, target, text, data"
)
_INSERT = f"INSERT INTO events ({_COLUMNS}) VALUES ({', '.join('?' * 13)}) ON CONFLICT DO NOTHING"
_AMENDABLE = ("perception", "speech", "held", "call")
AMONG = "IN (SELECT value FROM json_each(?))"
"""With `listed(...)`: any number of values in one parameter."""

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode


def listed(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def to_row(event: Event, now: float) -> Row:
    who = event.author
    author_columns = (who.key, who.name, int(who.trust), who.bot) if who else (None, None, None, None)
    return (
        event.ts or now,
        event.type,
        event.conversation,
        event.id,
        event.audience,
        *author_columns,
        event.turn,
        event.target,
        event.text,
        whole_characters(_encode(event.data)),
    )


def insert(db: "Database", row: Row) -> int | None:
    """The new row's seq, or None for a perception that is there already."""
    cursor = db.conn.execute(_INSERT, row)
    return cursor.lastrowid if cursor.rowcount else None


def highest_seq(db: "Database") -> int:
    highest: int = db.conn.execute("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0]
    return highest


def has_private(db: "Database") -> bool:
    query = "SELECT 1 FROM events INDEXED BY private_lines WHERE type = 'perception' AND audience != 'public' LIMIT 1"
    return db.conn.execute(query).fetchone() is not None


def select(db: "Database", where: str, parameters: Sequence[object] = (), as_of: int | None = None) -> list[Event]:
    """With `as_of`, they read as they did when that was the newest seq. A line that was deleted since stays so."""
    events = _select(db, where, parameters)
    amendable = {event.seq: place for place, event in enumerate(events) if event.type in _AMENDABLE}
    if amendable:
        # The plus keeps SQLite on the index of targets.
        later = f"target {AMONG} AND +type IN ('amendment', 'description') ORDER BY +seq"
        for amendment in _select(db, later, [listed(amendable)]):
            if as_of is None or amendment.seq <= as_of or amendment.is_retracted:
                place = amendable[amendment.target or 0]
                events[place] = amended(events[place], amendment)
    return events


def amendment(event: Event, how: Amended, text: str = "") -> Event:
    data = {"how": how, "settles": [event.seq] if how in ("retracted", "reviewed") else []}
    return Event(
        "amendment", text, data=data, conversation=event.conversation, audience=event.audience, target=event.seq
    )


def amended(event: Event, amendment: Event) -> Event:
    if event.is_retracted:
        return event
    if amendment.type == "description":
        return attrs.evolve(event, data={**event.data, "description": amendment.text})
    data = {**event.data, "amended": amendment.amended}
    if event.type == "call":  # its words did not pass review, and the amendment is its new result
        data["call"] = {**data["call"], "arguments": dict.fromkeys(event.call.arguments, "…")}
    return attrs.evolve(event, text=amendment.text, data=data)


def _select(db: "Database", where: str, parameters: Sequence[object]) -> list[Event]:
    rows = db.conn.execute(f"SELECT seq, {_COLUMNS} FROM events WHERE {where}", parameters)
    return [_to_event(row) for row in rows]


def _to_event(row: Row) -> Event:
    seq, ts, kind, conversation, id_, audience, key, name, trust, bot, turn, target, text, data = row
    author = None
    if key:
        platform, _, native_id = key.partition(":")
        author = Author(platform, native_id, name, Trust(trust), bool(bot))
    return Event(
        kind,
        text,
        data=json.loads(data),
        conversation=conversation,
        audience=audience,
        author=author,
        id=id_,
        turn=turn,
        target=target,
        seq=seq,
        ts=ts,
    )
