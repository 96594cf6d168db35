"""`bea memory`. Each command works beside a running Bea, or with none."""

import json
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING

import anyio
import attrs
import click

import bea
from bea_memory.index.search import Search
from bea_memory.memories import Memories
from bea_memory.people import tallies
from bea_memory.records import Person, Recollection
from bea_memory.settings import NO_MODEL
from bea_memory.transfer import importer, jsonl, projectbea

if TYPE_CHECKING:
    from bea_memory.index.index import Index

_EMBEDDED_ON_THE_SPOT = 2000


@click.group()
def memory() -> None:
    """Search, import, export, correct and forget what she remembers."""


@memory.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--k", "-k", default=10, show_default=True, type=click.IntRange(1, 1000), help="How many to show.")
@click.option("--json", "as_json", is_flag=True, help="Print an array of {id, text, author, ts}.")
@bea.with_host
async def search(host: bea.Host, query: tuple[str, ...], k: int, as_json: bool) -> None:
    """Show what recall finds, best first. With - it reads a query a line, and prints an array a line."""
    index = await _indexed(host, searching=True)

    async def find(text: str) -> list[Recollection]:
        return await index.search(Search(text=text, k=k)) if text.strip() else []

    if query == ("-",):
        while line := await anyio.to_thread.run_sync(sys.stdin.buffer.readline, abandon_on_cancel=True):
            click.echo(_as_json(await find(line.decode("utf-8-sig", errors="replace").strip())))
    elif as_json:
        click.echo(_as_json(await find(" ".join(query))))
    else:
        found = await find(" ".join(query))
        for item in found:
            label = item.author if item.kind == "line" else f"{item.author} ({item.kind}, {item.id})"
            _say(f"{host.clock.local(item.ts):%Y-%m-%d}  {label or 'event'}: {' '.join(item.text.split())}")
        if not found:
            click.echo("Nothing fits.", err=True)


@memory.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@bea.with_host
async def import_(host: bea.Host, file: Path) -> None:
    """Add JSON Lines of perceptions, an export, or ProjectBEA's bea.db. It calls no model, and can be run twice."""
    label = f"Importing {file.name}"
    left: list[str] = []
    with ExitStack() as stack:
        file = _on_disk(file, stack)
        if projectbea.is_database(file):
            archive = stack.enter_context(projectbea.opened(file))
            report = await importer.store(host, archive.records(), label, archive.size)
            left += archive.left()
        else:
            report = await importer.store(host, jsonl.read(host, file), label, jsonl.count_lines(file))
    await tallies.follower(host).catch_up("Counting people")
    await _indexed(host, searching=False)
    click.echo(f"Imported {report.lines:,} lines and {report.notes:,} notes; {report.repeats:,} were there already.")
    for accounts in report.linked:
        _say(f"Kept as one person: {', '.join(accounts)}. If they are not, use `bea memory unlink`.")
    for line in left:
        _say(line)
    if report.problems:
        raise bea.BeaError(f"{report.problems:,} could not be read, as listed above. Mend them and import it again.")


@memory.command()
@click.argument("file", type=click.Path(dir_okay=False, readable=False, allow_dash=True, path_type=Path), default="-")
@bea.with_host
async def export(host: bea.Host, file: Path) -> None:
    """Write everything as JSON Lines that `import` reads. Private lines and notes are included."""
    await tallies.follower(host).catch_up("Counting people")
    with _written_whole(file) as target:
        async for row in jsonl.export(host):
            target.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")


@memory.command()
@click.argument("who", required=False)
@click.option("--all", "everyone", is_flag=True, help="Those with only a tally, too.")
@click.option("--json", "as_json", is_flag=True, help="Print an array.")
@bea.with_host
async def people(host: bea.Host, who: str | None, everyone: bool, as_json: bool) -> None:
    """List those who have a card, or show one person. WHO is a name or platform:id."""
    memories = await _memories(host)
    found = [await memories.person(who)] if who else await memories.people(everyone=everyone, limit=sys.maxsize)
    if as_json:
        click.echo(json.dumps([{"name": each.name, **attrs.asdict(each)} for each in found], ensure_ascii=False))
        return
    for person in found:
        _show(person, host.clock, whole=bool(who))
    if not found:
        click.echo("Nobody has been met yet." if everyone else "Nobody has a card yet. --all lists everyone.", err=True)


@memory.command()
@click.argument("who")
@click.argument("other")
@bea.with_host
async def link(host: bea.Host, who: str, other: str) -> None:
    """Record that two accounts are one person."""
    memories = await _memories(host)
    _show(await memories.link(who, other), host.clock, whole=False)


@memory.command()
@click.argument("account")
@bea.with_host
async def unlink(host: bea.Host, account: str) -> None:
    """Make a platform:id a person of its own again."""
    memories = await _memories(host)
    await memories.unlink(account)


@memory.command()
@click.argument("note")
@click.argument("text")
@bea.with_host
async def correct(host: bea.Host, note: str, text: str) -> None:
    """Replace the words of a note, such as note:12. With "" it is deleted."""
    number = re.fullmatch(r"(?:note:)?([0-9]{1,15})", note.strip(), re.IGNORECASE)
    if not number:
        raise click.UsageError("Name the note as note:12. `bea memory search` and `bea memory people WHO` show it.")
    new = await Memories(host).correct(int(number[1]), text)
    click.echo(f"It is now note:{new}." if new else "Deleted.")


@memory.command()
@click.argument("who")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first. It asks only at a terminal.")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@bea.with_host
async def forget(host: bea.Host, who: str, yes: bool, dry_run: bool) -> None:
    """Remove a person and what came from them. WHO is a name or platform:id; linked accounts go too."""
    memories = await _memories(host)
    preview = await memories.preview_forget(who)
    click.echo(bea.printable("\n".join(preview.summary)), err=not dry_run)
    if dry_run:
        return
    listed = bea.printable(", ".join(preview.accounts))
    if not yes and sys.stdin.isatty():
        click.confirm(f"Forget {listed} for good?", abort=True, err=True)
    count = await host.owner.forget(*preview.accounts)
    click.echo(f"Forgot {listed}: {count:,} events left the journal.")


async def _memories(host: bea.Host) -> Memories:
    await tallies.follower(host).catch_up("Counting people")
    return Memories(host)


async def _indexed(host: bea.Host, *, searching: bool) -> "Index":
    from bea_memory.index.index import Index  # numpy is slow to import, and `bea --help` has no use for it

    index = Index(host, host.settings)
    await index.follower.catch_up("Indexing")
    if searching:
        await index.refresh()
    waiting = await index.unembedded()
    if index.embedder.name.casefold() != NO_MODEL and (waiting or (searching and index.size)):
        try:
            await index.embedder.load(host)
        except bea.BeaError as error:
            host.log.warning("%s", error)
        else:
            if waiting <= _EMBEDDED_ON_THE_SPOT or not searching:
                await index.embed_backlog()
            else:
                host.log.warning("%d memories are found by keywords only, until Bea has run for a while.", waiting)
    return index


def _on_disk(file: Path, stack: ExitStack) -> Path:
    """A pipe can be read only once, and an import reads twice."""
    if str(file) != "-" and file.is_file():
        return file
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "input")
    with click.open_file(str(file), "rb") as source, copy.open("wb") as target:
        shutil.copyfileobj(source, target)
    return copy


@contextmanager
def _written_whole(file: Path) -> Iterator[IO[bytes]]:
    """An export that breaks off must not replace an earlier one. Only its owner may read it."""
    if str(file) == "-" or (file.exists() and not file.is_file()):
        with click.open_file(str(file), "wb") as pipe:
            yield pipe
        return
    try:
        with tempfile.TemporaryDirectory(dir=file.resolve().parent) as scratch:
            draft = Path(scratch, "export")
            draft.touch(0o600)
            with draft.open("wb") as target:
                yield target
            draft.replace(file.resolve())
    except OSError as error:
        raise bea.BeaError(f"{file} cannot be written: {error.strerror}.") from None


def _as_json(found: list[Recollection]) -> str:
    def row(item: Recollection) -> dict[str, object]:
        ts = datetime.fromtimestamp(item.ts, UTC).isoformat().replace("+00:00", "Z")
        return {"id": item.id, "text": item.text, "author": item.author, "ts": ts, "kind": item.kind, "hers": item.hers}

    return json.dumps([row(item) for item in found])


def _show(person: Person, clock: bea.Clock, *, whole: bool) -> None:
    lines = sum(account.lines for account in person.accounts)
    seen = clock.local(person.accounts[0].last_seen)
    donated = [f"{amount} {currency}".strip() for currency, amount in person.donated.items()]
    about = "; ".join([f"{lines:,} lines", f"last seen {seen:%Y-%m-%d}", *person.reasons, *donated])
    _say(f"{person.name} ({', '.join(person.keys)}): {about}")
    if not whole:
        return
    for note in filter(None, [person.feeling, *person.facts]):
        label = f"{note.topic or note.kind} [{note.audience}]"
        _say(f"  note:{note.id}  {clock.local(note.ts):%Y-%m-%d}  {label}: {note.text}")


def _say(text: str) -> None:
    click.echo(bea.printable(text))
