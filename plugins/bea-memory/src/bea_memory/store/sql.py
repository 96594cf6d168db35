"""Small pieces that the queries share."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

from bea_memory.records import Readable

if TYPE_CHECKING:
    from sqlite_utils import Database

Db: TypeAlias = "Database"

AMONG = "IN (SELECT value FROM json_each(?))"
"""With `listed(...)`: any number of values in one parameter."""

REMOVALS = "removals"
"""The state that counts forgettings, so that work begun before one can tell."""


def listed(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def column(db: Db, query: str, *parameters: object) -> list[Any]:
    return [value for (value,) in db.conn.execute(query, parameters)]


def visible(readable: Readable) -> tuple[str, list[str]]:
    """A condition on `audience`, and its parameters."""
    return ("1", []) if readable is None else (f"+audience {AMONG}", [listed(readable)])


def state(db: Db, key: str) -> int:
    return int(next(iter(column(db, "SELECT value FROM memory_state WHERE key = ?", key)), 0))


def set_state(db: Db, key: str, value: int) -> None:
    db.conn.execute("INSERT OR REPLACE INTO memory_state VALUES (?, ?)", [key, value])
