"""Putting lines and notes into the index, and taking them out."""

from collections.abc import Sequence

import bea
from bea_memory.index.words import keywords, traits
from bea_memory.records import Note
from bea_memory.store.lines import account_of, is_imported, is_memory
from bea_memory.store.sql import AMONG, Db, column, listed

_STRETCH_GAP_SECONDS = 3600


def index_lines(db: Db, lines: Sequence[bea.Event], amended: Sequence[bea.Event]) -> None:
    remove(db, "seq", [line.seq for line in amended])
    for line in filter(is_memory, [*amended, *lines]):
        stretch, place = _place_of(db, line)
        name = line.author.name if line.author else ""
        window_seq = 0 if is_imported(line) else line.seq
        about = (line.ts, line.audience, line.conversation, account_of(line), name)
        _insert(db, line.text, (line.seq, None, window_seq, *about, stretch, place))


def index_note(db: Db, note: Note, window_seq: int) -> None:
    named = "SELECT name FROM memory_tallies WHERE account = ? AND audience IN (?, ?) ORDER BY last_seen DESC LIMIT 1"
    name = "".join(column(db, named, note.account, note.audience, bea.PUBLIC))
    about = (note.ts, note.audience, "", note.account, name)
    _insert(db, f"{note.text} {note.topic}", (None, note.id, window_seq, *about, -note.id, 0))


def remove(db: Db, key: str, values: Sequence[object]) -> None:
    """Those items whose column `key` has one of the values, and the words that only they used."""
    where = f"FROM memory_items WHERE {key} {AMONG}"
    wanted = listed(values)
    stored = column(db, f"SELECT keywords {where}", wanted) if values else []
    if stored:
        db.conn.execute(f"DELETE {where}", [wanted])
        unused = f"""
            DELETE FROM memory_lexicon WHERE keyword {AMONG}
            AND NOT EXISTS (SELECT 1 FROM memory_keywords WHERE memory_keywords MATCH '"' || keyword || '"')
        """
        db.conn.execute(unused, [listed({word for each in stored for word in each.split()})])


def _place_of(db: Db, line: bea.Event) -> tuple[int, int]:
    query = """
        SELECT stretch, place, ts, audience FROM memory_items
        WHERE conversation = ? AND seq < ? ORDER BY seq DESC LIMIT 1
    """
    for stretch, place, ts, audience in db.conn.execute(query, [line.conversation, line.seq]):
        if audience == line.audience and abs(line.ts - ts) < _STRETCH_GAP_SECONDS:
            return stretch, place + 1
    return line.seq, 0


def _insert(db: Db, text: str, row: tuple[object, ...]) -> None:
    stems = " ".join(keywords(text))
    added = db.conn.execute(f"INSERT INTO memory_items VALUES (NULL{', ?' * 12})", [*row, traits(text), stems])
    # Not by a trigger: FTS5 would then write a segment for every line.
    db.conn.execute("INSERT INTO memory_keywords (rowid, keywords) VALUES (?, ?)", [added.lastrowid, stems])
