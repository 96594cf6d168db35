"""Forgetting people: their lines, what she made of them, and the traces in the file."""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import anyio
import attrs

from bea._contract.errors import BeaError, explain
from bea._contract.events import Event, new_id
from bea._core.config.discovery import Skill, discover
from bea._core.config.home import Home
from bea._core.config.store import ConfigStore
from bea._core.journal import rows
from bea._core.journal.database import migrate
from bea._core.journal.journal import Journal
from bea._core.upkeep.naming import Name
from bea._core.upkeep.traces import Traces, find_traces, plain
from bea._core.window.recaps import void_recaps

if TYPE_CHECKING:
    from sqlite_utils import Database


@attrs.frozen
class Forgetting:
    """What a skill's `forget(db, forgetting)` is given, inside the transaction, before the events go.

    Attributes:
        seqs: the events that leave the journal. Delete your copies of them.
        authors: the `platform:id` of those being forgotten. Delete what is about them or came from those
            events, too. With none, the events have only grown old, and what was made from them may stay.
        audiences: their private conversations. Delete everything stored under these.
        names: what they were called, less any name that someone or something else had too.
        home: her folder, for a skill that keeps files there.
    """

    seqs: frozenset[int]
    authors: frozenset[str] = frozenset()
    audiences: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    home: Path = attrs.field(kw_only=True)
    _known_names: tuple[Name, ...] = attrs.field(default=(), kw_only=True)
    _arguments: frozenset[str] = attrs.field(default=frozenset(), kw_only=True)

    def came_from(self, text: str) -> bool:
        """Whether she gave this text to a tool for them or about them. Ask it of whatever your tools store."""
        return plain(text) in self._arguments

    def mentions(self, text: str) -> bool:
        """Whether the text has one of those names, written as a name: "ask Will", but not "it will rain".

        That alone does not make a text theirs. Prefer `authors`, `audiences`, `seqs` and `came_from`.
        """
        if self.came_from(text) and any(name.occurs_in(text) for name in self._known_names):
            return True
        known = {name.text: name for name in self._known_names}
        return any(known.get(name, Name(name)).is_written_as_name_in(text) for name in self.names)


def forgetting_of(traces: Traces, authors: Collection[str], home: Home) -> Forgetting:
    return Forgetting(
        frozenset(traces.audience_by_seq),
        frozenset(authors),
        traces.conversations,
        frozenset(name.text for name in traces.names if not name.is_shared),
        home=home.path,
        known_names=traces.names,
        arguments=traces.arguments,
    )


def check_accounts(authors: Collection[str]) -> None:
    if not authors or not all(all(key.partition(":")) for key in authors):
        raise BeaError("Say whom to forget as platform:id, as `bea log` shows it.")


async def forget_people(config: ConfigStore, journal: Journal, authors: Collection[str], now: float) -> int:
    check_accounts(authors)
    request = new_id()
    skills = await anyio.to_thread.run_sync(every_skill, config.skills)
    with anyio.CancelScope(shield=True):
        await anyio.to_thread.run_sync(_note_request, config.home, request, authors)
        count = await journal.storage.write(lambda db: forget(db, config.home, skills, authors, request, now))
        await journal.storage._exclusive(truncate_log)
    await journal.catch_up()
    return count


def every_skill(loaded: Sequence[Skill]) -> list[Skill]:
    """A skill that BEA_PLUGINS leaves out may still have tables here."""
    return list({skill.name: skill for skill in (*discover(every=True), *loaded)}.values())


def migrate_skills(db: "Database", skills: Sequence[Skill]) -> None:
    """Those that have tables here, so that their `forget` finds them as it expects."""
    migrated = {owner for (owner,) in db.execute("SELECT owner FROM migrations")}
    for skill in skills:
        if skill.name in migrated and (migrations := skill.declares("migrations")):
            migrate(db, skill.name, migrations)


def forget(
    db: "Database", home: Home, skills: Sequence[Skill], authors: Collection[str], request: str, now: float
) -> int:
    migrate_skills(db, skills)
    traces = find_traces(db, authors)
    forgetting = forgetting_of(traces, authors, home)
    remove(db, skills, forgetting)
    if traces.audience_by_seq:
        # Any later briefing may have recalled them.
        blank = "UPDATE events SET text = '', data = json_remove(data, '$.briefing') WHERE type = 'step' AND seq > ?"
        db.execute(blank, [min(traces.audience_by_seq)])
        unreasoned = "UPDATE events SET data = json_remove(data, '$.opaque') WHERE turn != '' AND +type = 'step'"
        db.execute(f"{unreasoned} AND turn {rows.AMONG}", [rows.listed(traces.turns)])
        first = {audience: seq for seq, audience in sorted(traces.audience_by_seq.items(), reverse=True)}
        void_recaps(db, first, now)
    rows.insert(db, rows.to_row(Event("forgotten", data={"events": len(forgetting.seqs)}, id=request), now))
    return len(forgetting.seqs)


def remove(db: "Database", skills: Sequence[Skill], forgetting: Forgetting) -> None:
    """All or nothing: half a forgetting would pass for a whole one."""
    migrated = {owner for (owner,) in db.execute("SELECT owner FROM migrations")}
    for skill in skills:
        if skill.cls is None and skill.name in migrated and forgetting.authors:
            raise BeaError(f"Nothing was forgotten, because the skill {skill.name} cannot take part. {skill.error}")
        if (own := skill.declares("forget")) and (skill.name in migrated or not skill.declares("migrations")):
            try:
                own(db, forgetting)
            except Exception as error:
                raise BeaError(
                    f"Nothing was forgotten, because the skill {skill.name} failed: {explain(error)}"
                ) from None
    seqs = rows.listed(forgetting.seqs)
    db.execute(f"DELETE FROM events WHERE target {rows.AMONG}", [seqs])
    db.execute(f"DELETE FROM events WHERE seq {rows.AMONG}", [seqs])


def truncate_log(db: "Database") -> None:
    """Deleted words stay in the write-ahead log until it is emptied."""
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def requests_made(home: Home) -> Iterator[tuple[str, list[str]]]:
    """Kept outside bea.db, so that restoring an older one can repeat them."""
    lines = home.forgotten.read_text(encoding="utf-8-sig").splitlines() if home.forgotten.exists() else []
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                request = json.loads(line)
                yield request["id"], request["authors"]
        except (ValueError, KeyError, TypeError):
            raise BeaError(f"{home.forgotten}, line {number}, is damaged. Mend or remove that line.") from None


def _note_request(home: Home, request: str, authors: Collection[str]) -> None:
    try:
        with home.forgotten.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"id": request, "authors": sorted(authors)}) + "\n")
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise BeaError(f"Cannot write {home.forgotten}: {error.strerror}.") from None
