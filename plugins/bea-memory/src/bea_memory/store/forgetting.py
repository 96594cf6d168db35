"""Memory's part in forgetting a person, and in retention."""

import bea
from bea_memory.index.words import keywords
from bea_memory.store import items, notes, readings
from bea_memory.store.sql import AMONG, REMOVALS, Db, column, listed, set_state, state


def forget(db: Db, forgetting: bea.Forgetting) -> None:
    """All three skills declare it; after the first there is nothing left to do."""
    set_state(db, REMOVALS, state(db, REMOVALS) + 1)
    before = db.conn.total_changes
    items.remove(db, "seq", list(forgetting.seqs))
    if forgetting.authors:
        _forget_people(db, forgetting)
        if db.conn.total_changes > before:  # FTS5 keeps deleted words until its segments are merged
            db.conn.execute("INSERT INTO memory_keywords (memory_keywords) VALUES ('optimize')")


def _forget_people(db: Db, forgetting: bea.Forgetting) -> None:
    seqs, accounts = listed(forgetting.seqs), listed(forgetting.authors)
    # After retention the journal no longer knows their names and private conversations, but the tallies do.
    names = {*forgetting.names, *column(db, f"SELECT name FROM memory_tallies WHERE account {AMONG}", accounts)}
    alone = f"""
        SELECT audience FROM memory_tallies AS theirs WHERE account {AMONG} AND audience NOT IN (?, ?) AND NOT EXISTS
        (SELECT 1 FROM memory_tallies WHERE audience = theirs.audience AND account NOT {AMONG})
    """
    audiences = listed({*forgetting.audiences, *column(db, alone, accounts, bea.PUBLIC, bea.MIXED, accounts)})

    theirs = f"FROM memory_sources WHERE seq {AMONG} OR account {AMONG}"
    readings.void(db, column(db, f"SELECT DISTINCT reading {theirs}", seqs, accounts))
    db.conn.execute(f"DELETE {theirs}", [seqs, accounts])
    private = f"FROM memory_readings WHERE audience {AMONG}"
    db.conn.execute(f"DELETE FROM memory_sources WHERE reading IN (SELECT id {private})", [audiences])
    db.conn.execute(f"DELETE {private}", [audiences])

    about = f"WHERE account {AMONG} OR audience {AMONG}"
    notes.remove(db, column(db, f"SELECT id FROM memory_notes {about}", accounts, audiences) + _naming(db, names))
    db.conn.execute(f"DELETE FROM memory_tallies {about}", [accounts, audiences])
    db.conn.execute(f"DELETE FROM memory_links WHERE account {AMONG}", [accounts])


def _naming(db: Db, names: set[str]) -> list[int]:
    """Notes whose sources are not fully known (her own, and imported ones) go if they name the person."""
    wanted = [set(stems) for stems in map(keywords, names) if stems]
    where = "reading IS NULL OR reading IN (SELECT id FROM memory_readings WHERE purpose = 'turn')"
    stems_by_id = {note.id: set(keywords(f"{note.text} {note.topic}")) for note in notes.select(db, where)}
    return [note for note, stems in stems_by_id.items() if any(name <= stems for name in wanted)]
