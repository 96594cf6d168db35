"""JSON Lines, in and out. A line is a perception as in `bea --stdio`; an export adds keys, and notes and cards."""

import codecs
import hashlib
import json
from collections.abc import AsyncIterator, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TextIO, get_args

import attrs

import bea
from bea_memory.people import cards
from bea_memory.records import Note, NoteKind
from bea_memory.store import notes
from bea_memory.store.lines import LINE_TYPES, is_hers, is_memory
from bea_memory.transfer.importer import Card, Problem, Record

_MAX_LINE = 1_000_000
_UNDATED = 86400.0  # a fixed time for a note that has none, so that a second run finds it there


def count_lines(path: Path) -> int:
    with _open(path) as file:
        return sum(piece.count("\n") for piece in iter(lambda: file.read(_MAX_LINE), "")) + 1


def read(host: bea.Host, path: Path) -> Iterator[Record]:
    with _open(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE), ""), start=1):
            try:
                if len(line) == _MAX_LINE and not line.endswith("\n"):
                    while (rest := file.readline(_MAX_LINE)) and not rest.endswith("\n"):
                        pass
                    raise ValueError(f"it has more than {_MAX_LINE:,} characters")
                if line := line.strip().lstrip("\ufeff"):
                    yield _record(host, line.encode(errors="surrogateescape"))
            except ValueError as error:
                yield Problem(f"{path.name}, line {number}: {error}.")


async def export(host: bea.Host) -> AsyncIterator[dict[str, Any]]:
    after = 0
    while page := await host.journal.read(after=after, types=LINE_TYPES):
        after = page[-1].seq
        for line in filter(is_memory, page):
            yield _exported(line)
    for person in await host.storage.read(lambda db: cards.everyone(db, 2**31, carded=False)):
        if "chosen" in person.reasons or len(person.accounts) > 1:
            names = {account.key: account.name for account in person.accounts}
            seen = _iso(person.accounts[0].last_seen)
            yield {"card": names, "chosen": "chosen" in person.reasons, "text": person.name, "ts": seen}
    for note in await host.storage.read(lambda db: notes.select(db, "1 ORDER BY id")):
        kept = {key: value for key, value in attrs.asdict(note).items() if key not in ("id", "kind") and value}
        yield {"note": note.kind, **kept, "hers": note.hers}


def _open(path: Path) -> TextIO:
    with path.open("rb") as file:
        wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # as Windows PowerShell writes
    return path.open(encoding="utf-16" if wide else "utf-8-sig", errors="replace" if wide else "surrogateescape")


def _record(host: bea.Host, raw: bytes) -> Record:
    line = host.parse(raw, id=hashlib.sha256(raw).hexdigest()[:20])
    given = json.loads(raw)
    account, audience = _text(given, "account"), _text(given, "audience")
    ts = line.ts or _UNDATED
    if isinstance(names := given.get("card"), dict):
        accounts = {_author(key, _text(names, key)).key: _text(names, key) for key in names}
        return Card(accounts, bea.MIXED, ts, chosen=given.get("chosen") is not False)
    if given.get("note") in get_args(NoteKind):
        expires = given.get("expires")
        if not (expires is None or (isinstance(expires, int | float) and 0 < expires < 1e11)):
            raise ValueError('"expires" must be a time in seconds')
        about = (account, _text(given, "topic"), given.get("hers") is not False or given["note"] != "fact", expires)
        return Note(given["note"], line.text, audience or bea.MIXED, ts, *about)
    line = attrs.evolve(
        line, imported=True, addressed=False, audience=audience if line.private and audience else line.audience
    )
    if given.get("hers") is True or given.get("event") is True:
        return attrs.evolve(line, author=None, data={"hers": given.get("hers") is True})
    donation = given.get("donation")
    if isinstance(donation, dict):
        gift = bea.Gift(donation.get("amount", ""), donation.get("currency") or "")
        line = attrs.evolve(line, kind="event", gift=gift)
    return attrs.evolve(line, author=_author(account, line.author.name)) if account and line.author else line


def _text(given: dict[str, Any], key: str) -> str:
    if not isinstance(value := given.get(key) or "", str):
        raise ValueError(f"{bea.quote(key)} must be text")
    return value.encode(errors="replace").decode()


def _author(account: str, name: str) -> bea.Author:
    platform, _, id = account.encode(errors="replace").decode().partition(":")
    if not (platform and id):
        raise ValueError("an account is written platform:id")
    return bea.Author(platform, id, name)


def _exported(line: bea.Event) -> dict[str, Any]:
    row: dict[str, Any] = {"id": line.id, "conversation": line.conversation or "bea:stage"}
    if line.author:
        row |= {"author": line.author.name, "account": line.author.key}
    else:
        row["hers" if is_hers(line) else "event"] = True
    if line.audience != bea.PUBLIC:
        row |= {"private": True, "audience": line.audience}
    if line.gift:
        row["donation"] = line.gift.as_json()
    return row | {"text": line.text, "ts": _iso(line.ts)}


def _iso(ts: float) -> str:
    return datetime.fromtimestamp(ts, UTC).isoformat().replace("+00:00", "Z")
