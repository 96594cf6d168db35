"""Mending rows that format 1 took in and could not read back."""

from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

from bea._contract.storable import LATEST_TIME, to_seconds

if TYPE_CHECKING:
    from sqlite_utils import Database

_IS_SOUND = f"(typeof(ts) = 'real' AND ts >= 0 AND ts < {LATEST_TIME})"


def mend_rows(db: "Database") -> None:
    for seq, stored in db.execute(f"SELECT seq, ts FROM events WHERE NOT {_IS_SOUND} ORDER BY seq").fetchall():
        db.execute("UPDATE events SET ts = ? WHERE seq = ?", [_time_meant(stored) or _time_near(db, seq), seq])
    db.execute("UPDATE events SET author_trust = 0 WHERE author_trust NOT IN (0, 1, 2)")
    db.execute(
        "UPDATE events SET data = json_set(data, '$.trust', 0) "
        "WHERE type = 'perception' AND json_extract(data, '$.trust') NOT IN (0, 1, 2)"
    )


def _time_meant(stored: object) -> float | None:
    """SQLite kept a datetime as text. A number that is too large is in milli-, micro- or nanoseconds."""
    if isinstance(stored, str):
        with suppress(ValueError):
            return to_seconds(datetime.fromisoformat(stored))
    if isinstance(stored, float):
        for per_second in (1e3, 1e6, 1e9):
            with suppress(ValueError):
                return to_seconds(stored / per_second)
    return None


def _time_near(db: "Database", seq: int) -> float:
    for side in ("seq < ? ORDER BY seq DESC", "seq > ? ORDER BY seq"):
        if row := db.execute(f"SELECT ts FROM events WHERE {_IS_SOUND} AND {side} LIMIT 1", [seq]).fetchone():
            return float(row[0])
    return 0.0
