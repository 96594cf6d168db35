"""Each version of her instructions, stored once, so that a past request can be built again."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import attrs
from anyio.abc import TaskGroup

from bea._contract.clock import Clock
from bea._contract.errors import StorageError
from bea._contract.events import Event
from bea._core.config.core import PersonaSettings
from bea._core.config.prompts import Prompts
from bea._core.journal.journal import Journal
from bea._core.window.preamble import Instructions
from bea.llm import ToolSpec

if TYPE_CHECKING:
    from sqlite_utils import Database

_DAY = 86400  # how often a version that is in use is marked so, for retention


@attrs.frozen
class _Stored:
    """The version that was written last."""

    instructions: Instructions
    id: str
    at: float


class InstructionArchive:
    """The table `instructions`. It is written beside the model's call, so no turn waits for it."""

    def __init__(self, journal: Journal, clock: Clock, tasks: TaskGroup) -> None:
        self._storage = journal.storage
        self._clock = clock
        self._tasks = tasks
        self._latest: _Stored | None = None
        journal.listen(self._follow)

    def keep(self, instructions: Instructions) -> str:
        """Returns the id under which they are stored."""
        now = self._clock.now()
        latest = self._latest
        if latest and latest.instructions == instructions and now < latest.at + _DAY:
            return latest.id
        data = json.dumps(attrs.asdict(instructions), default=str)
        self._latest = _Stored(instructions, hashlib.sha256(data.encode()).hexdigest()[:12], now)
        self._tasks.start_soon(self._write, self._latest, data)
        return self._latest.id

    async def load(self, id: str) -> Instructions | None:
        query = "SELECT data FROM instructions WHERE id = ?"
        row = await self._storage.read(lambda db: db.execute(query, [id]).fetchone())
        if row is None:
            return None
        data = json.loads(row[0])
        return Instructions(
            prompts=Prompts(**data["prompts"]),
            persona=PersonaSettings(**data["persona"]),
            language=data["language"],
            rules=data["rules"],
            compact_rules=data["compact_rules"],
            tools=[ToolSpec(**tool) for tool in data["tools"]],
        )

    async def _write(self, stored: _Stored, data: str) -> None:
        query = "INSERT INTO instructions VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET last_used = excluded.last_used"
        with contextlib.suppress(StorageError):
            await self._storage.write(lambda db: db.execute(query, [stored.id, stored.at, data]))
            return
        self._latest = None  # the next step tries again

    def _follow(self, events: Sequence[Event]) -> None:
        if any(event.type == "forgotten" for event in events):
            self._latest = None


def delete_unused(db: "Database", before: float) -> None:
    db.execute("DELETE FROM instructions WHERE last_used < ?", [before - _DAY])


def delete_mentioning(db: "Database", mentions: Callable[[str], bool]) -> None:
    """An earlier soul, or a skill's rules, may tell of someone who is being forgotten."""
    for id, data in db.execute("SELECT id, data FROM instructions").fetchall():
        stored = json.loads(data)
        texts = [*stored["prompts"].values(), *stored["persona"].values(), *stored["rules"], *stored["compact_rules"]]
        texts += [tool["description"] for tool in stored["tools"]]
        if any(map(mentions, texts)):
            db.execute("DELETE FROM instructions WHERE id = ?", [id])
