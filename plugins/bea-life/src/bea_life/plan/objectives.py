"""Today's plan: the owner's directive and objectives, and how far she is with them."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal, get_args

import attrs

import bea

if TYPE_CHECKING:
    from sqlite_utils import Database

Status = Literal["pending", "active", "done", "dropped"]
CHANGED = "plan.changed"
_MAX_OBJECTIVES = 100
_MAX_CHARACTERS = 2000


@attrs.frozen
class Objective:
    id: int
    text: str
    detail: str
    status: Status
    outcome: str
    outcome_audience: str
    changed: float

    @property
    def is_open(self) -> bool:
        return self.status in ("pending", "active")


@attrs.frozen
class Today:
    directive: str = ""
    objectives: tuple[Objective, ...] = ()


class Plan:
    """Each change returns the whole plan, or raises BeaError. What is unfinished carries over midnight."""

    def __init__(self, host: bea.Host) -> None:
        self._host = host

    async def read(self) -> Today:
        return await self._host.storage.read(self._read)

    async def set_directive(self, text: str) -> Today:
        return await self._change(lambda db: db.execute("REPLACE INTO plan_directive VALUES (1, ?)", [_checked(text)]))

    async def add(self, text: str, detail: str = "") -> Today:
        def insert(db: "Database") -> None:
            db.execute(
                "DELETE FROM plan_objectives WHERE status IN ('done', 'dropped') AND changed < ?", [self._midnight]
            )
            count, last = db.execute("SELECT count(*), coalesce(max(position), 0) FROM plan_objectives").fetchone()
            if count >= _MAX_OBJECTIVES:
                raise bea.BeaError(f"A plan may have {_MAX_OBJECTIVES} objectives. Remove some.")
            row = [_checked(text, needed=True), _checked(detail), bea.PUBLIC, self._host.clock.now(), last + 1]
            db.execute("INSERT INTO plan_objectives VALUES (NULL, ?, ?, 'pending', '', ?, ?, ?)", row)

        return await self._change(insert)

    async def update(
        self,
        id: int,
        *,
        text: str | None = None,
        detail: str | None = None,
        status: Status | None = None,
        outcome: str | None = None,
        audience: str = bea.PUBLIC,
    ) -> Today:
        """`audience` is that of the outcome."""
        if status not in (None, *get_args(Status)):
            raise bea.BeaError(f"A status is one of {', '.join(get_args(Status))}.")
        given = {"text": text, "detail": detail, "status": status, "outcome": outcome}
        columns: dict[str, object] = {k: _checked(v, needed=k == "text") for k, v in given.items() if v is not None}
        columns |= {"changed": self._host.clock.now()} | ({} if outcome is None else {"outcome_audience": audience})
        assignments = ", ".join(f"{name} = ?" for name in columns)
        return await self._change_one(id, f"UPDATE plan_objectives SET {assignments}", [*columns.values()])

    async def remove(self, id: int) -> Today:
        return await self._change_one(id, "DELETE FROM plan_objectives", [])

    async def reorder(self, ids: Sequence[int]) -> Today:
        """Those named come first, in that order."""

        def move(db: "Database") -> None:
            present = [objective.id for objective in self._read(db).objectives]
            order = [id for id in dict.fromkeys([*ids, *present]) if id in present]
            db.conn.executemany("UPDATE plan_objectives SET position = ? WHERE id = ?", enumerate(order))

        return await self._change(move)

    async def reset(self) -> Today:
        return await self._change(lambda db: [db.execute(f"DELETE FROM plan_{t}") for t in ("directive", "objectives")])

    @property
    def _midnight(self) -> float:
        return self._host.clock.local().replace(hour=0, minute=0, second=0, microsecond=0).timestamp()

    def _read(self, db: "Database") -> Today:
        (directive,) = db.execute("SELECT text FROM plan_directive").fetchone() or ("",)
        rows = db.execute("SELECT * FROM plan_objectives ORDER BY position")
        return self.current(Today(directive, tuple(Objective(*row[:-1]) for row in rows)))

    def current(self, plan: Today) -> Today:
        """Without what was finished before today."""
        midnight = self._midnight
        return Today(
            plan.directive, tuple(each for each in plan.objectives if each.is_open or each.changed >= midnight)
        )

    async def _change_one(self, id: int, statement: str, parameters: list[object]) -> Today:
        def change(db: "Database") -> None:
            if not (0 < id < 2**63 and db.execute(f"{statement} WHERE id = ?", [*parameters, id]).rowcount):
                raise bea.BeaError(f"There is no objective {id}.")

        return await self._change(change)

    async def _change(self, change: Callable[["Database"], object]) -> Today:
        await self._host.storage.write(change)
        await self._host.record(bea.Event(CHANGED))  # the running Bea may be another process
        return await self.read()


def _checked(text: str, *, needed: bool = False) -> str:
    if not needed <= len(text := text.strip()) <= _MAX_CHARACTERS:
        raise bea.BeaError(f"The text must have {int(needed)} to {_MAX_CHARACTERS:,} characters.")
    return text.encode(errors="replace").decode()
