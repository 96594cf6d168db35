"""Memory's part in forgetting a person, and in retention."""

import attrs

import bea
from bea_memory.index.words import keywords
from bea_memory.store import items, notes, readings
from bea_memory.store.sql import AMONG, REMOVALS, Db, column, listed, set_state, state


def forget(db: Db, forgetting: bea.Forgetting) -> None:
    """All three skills declare it; after the first there is nothing left to do."""
    set_state(db, REMOVALS, state(db, REMOVALS) + 1)
    items.remove(db, "seq", list(forgetting.seqs))
    if forgetting.authors:
        _forget_people(db, forgetting)
        # FTS5 keeps deleted words until its segments are merged, those that retention took earlier too.
        db.conn.execute("INSERT INTO memory_keywords (memory_keywords) VALUES ('optimize')")


def _forget_people(db: Db, forgetting: bea.Forgetting) -> None:
    seqs, accounts = listed(forgetting.seqs), listed(forgetting.authors)
    # After retention the journal no longer knows their names and private conversations, but the tallies do.
    tallied = column(db, f"SELECT name FROM memory_tallies WHERE account {AMONG}", accounts)
    forgetting = attrs.evolve(forgetting, names=forgetting.names.union(filter(keywords, tallied)))
    alone = f"""
        SELECT audience FROM memory_tallies AS theirs WHERE account {AMONG} AND lines AND audience NOT IN (?, ?)
        AND NOT EXISTS (SELECT 1 FROM memory_tallies WHERE audience = theirs.audience AND account NOT {AMONG} AND lines)
    """
    audiences = listed({*forgetting.audiences, *column(db, alone, accounts, bea.PUBLIC, bea.MIXED, accounts)})

    theirs = f"FROM memory_sources WHERE seq {AMONG} OR account {AMONG}"
    readings.void(db, column(db, f"SELECT DISTINCT reading {theirs}", seqs, accounts))
    db.conn.execute(f"DELETE {theirs}", [seqs, accounts])
    private = f"FROM memory_readings WHERE audience {AMONG}"
    db.conn.execute(f"DELETE FROM memory_sources WHERE reading IN (SELECT id {private})", [audiences])
    db.conn.execute(f"DELETE {private}", [audiences])

    about = f"WHERE account {AMONG} OR audience {AMONG}"
    notes.remove(db, column(db, f"SELECT id FROM memory_notes {about}", accounts, audiences))
    notes.remove(db, _naming(db, forgetting))
    db.conn.execute(f"DELETE FROM memory_tallies {about}", [accounts, audiences])
    db.conn.execute(f"DELETE FROM memory_links WHERE account {AMONG}", [accounts])


def _naming(db: Db, forgetting: bea.Forgetting) -> list[int]:
    """Notes whose sources are not fully known (her own, and imported ones) go if they name the person."""
    where = "reading IS NULL OR reading IN (SELECT id FROM memory_readings WHERE purpose = 'turn')"
    return [note.id for note in notes.select(db, where) if forgetting.mentions(f"{note.text} {note.topic}")]
