"""Pictures and files. Each is stored once, by its hash, for as long as an event has it and there is room."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bea._contract.attachments import ID_LENGTH, Attachment, File, hash_of
from bea._contract.events import Image

if TYPE_CHECKING:
    from sqlite_utils import Database

_TABLES = (
    "CREATE TABLE blobs (hash TEXT PRIMARY KEY, size INTEGER NOT NULL, data BLOB NOT NULL)",
    "CREATE INDEX blobs_by_size ON blobs (size)",  # so that their sum reads no data
    # A picture has no name.
    "CREATE TABLE attachments (seq INTEGER NOT NULL, hash TEXT NOT NULL, media_type TEXT NOT NULL, name TEXT NOT NULL)",
    "CREATE INDEX attachments_by_seq ON attachments (seq)",
    "CREATE INDEX attachments_by_hash ON attachments (hash, seq)",
    """
    CREATE TRIGGER attachments_leave AFTER DELETE ON attachments
    WHEN NOT EXISTS (SELECT 1 FROM attachments WHERE hash = old.hash)
    BEGIN
        DELETE FROM blobs WHERE hash = old.hash;
    END
    """,
    "DROP TRIGGER events_leave",
    """
    CREATE TRIGGER events_leave AFTER DELETE ON events
    BEGIN
        DELETE FROM pending WHERE seq = old.seq;
        DELETE FROM attachments WHERE seq = old.seq;
    END
    """,
)
_WITH_DATA = "attachments JOIN blobs USING (hash)"


def move_images_to_blobs(db: "Database") -> None:
    """The migration from format 1, which stored a picture again with each line."""
    for statement in _TABLES:
        db.conn.execute(statement)
    for seq, media_type, data in db.conn.execute("SELECT seq, media_type, data FROM images ORDER BY rowid"):
        store(db, seq, [Image(media_type, data)])
    db.conn.execute("DROP TABLE images")


def store(db: "Database", seq: int, attachments: Sequence[Attachment]) -> None:
    for each in attachments:
        hash = hash_of(each)
        name = each.name if isinstance(each, File) else ""
        db.conn.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)", [hash, len(each.data), each.data])
        db.conn.execute("INSERT INTO attachments VALUES (?, ?, ?, ?)", [seq, hash, each.media_type, name])


def keep_within(db: "Database", most_bytes: int) -> None:
    """Those that were used longest ago go first. Their descriptions stay."""
    (total,) = db.conn.execute("SELECT coalesce(sum(size), 0) FROM blobs INDEXED BY blobs_by_size").fetchone()
    if total <= most_bytes:
        return
    oldest_first = f"SELECT hash, size FROM {_WITH_DATA} GROUP BY hash ORDER BY max(seq)"
    for hash, size in db.conn.execute(oldest_first).fetchall():
        if total <= most_bytes * 0.9:  # or each new picture would sort them all again
            return
        db.conn.execute("DELETE FROM attachments WHERE hash = ?", [hash])
        total -= size


def images_of(db: "Database", seq: int) -> list[Image]:
    query = f"SELECT media_type, data FROM {_WITH_DATA} WHERE seq = ? AND name = '' ORDER BY attachments.rowid"
    return [Image(*row) for row in db.conn.execute(query, [seq])]


def find(db: "Database", id: str) -> File | None:
    """A picture gets a name from its id."""
    query = f"SELECT name, media_type, data FROM {_WITH_DATA} WHERE hash BETWEEN ? AND ? ORDER BY seq DESC LIMIT 1"
    for name, media_type, data in db.conn.execute(query, _hashes_of(id)):
        return File(name or f"picture-{id}.{media_type.partition('/')[2]}", media_type, data)
    return None


def audiences_of_tools_with(db: "Database", id: str) -> set[str]:
    """Of the tools' results that brought it. What people sent does not count."""
    query = """
        SELECT audience FROM attachments JOIN events USING (seq) WHERE hash BETWEEN ? AND ?
        AND (+type = 'call' OR (author IS NULL AND json_extract(data, '$.kind') = 'action'))
    """
    return {audience for (audience,) in db.conn.execute(query, _hashes_of(id))}


def _hashes_of(id: str) -> tuple[str, str]:
    """The range of those that begin so. It is empty for anything but a whole id."""
    return (id, f"{id}g") if len(id) == ID_LENGTH and id.isascii() else ("z", "a")
