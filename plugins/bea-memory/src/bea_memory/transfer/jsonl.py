"""JSON Lines, in and out. A line is a perception as in `bea --stdio`; an export adds keys, and notes and cards."""

import hashlib
import json
from collections.abc import AsyncIterator, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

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
    with path.open("rb") as file:
        pieces = iter(lambda: file.read(_MAX_LINE), b"")
        return sum(piece.count(b"\n") for piece in pieces) + 1


def read(host: bea.Host, path: Path) -> Iterator[Record]:
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:  # so a bad byte spoils only its line
        pieces = iter(lambda: file.readline(_MAX_LINE), "")
        for number, line in enumerate(pieces, start=1):
            text = line.strip().lstrip("\ufeff")  # files that were joined have a byte-order mark each
            try:
                if len(line) == _MAX_LINE and not line.endswith("\n"):
                    _skip_rest_of_line(pieces)
                    raise ValueError(f"it has more than {_MAX_LINE:,} characters")
                if text:
                    yield _record(host, text.encode(errors="surrogateescape"))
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


def _skip_rest_of_line(pieces: Iterator[str]) -> None:
    for piece in pieces:
        if piece.endswith("\n"):
            return


def _record(host: bea.Host, raw: bytes) -> Record:
    line = host.parse(raw, id=hashlib.sha256(raw).hexdigest()[:20])
    given = json.loads(raw)
    account = _text(given, "account")
    audience = _text(given, "audience")
    ts = line.ts or _UNDATED
    names = given.get("card")
    if isinstance(names, dict):
        accounts = {_author(key, _text(names, key)).key: _text(names, key) for key in names}
        return Card(accounts, bea.MIXED, ts, chosen=given.get("chosen") is not False)
    if given.get("note") in get_args(NoteKind):
        expires = given.get("expires")
        if not (expires is None or (isinstance(expires, int | float) and 0 < expires < 1e11)):
            raise ValueError('"expires" must be a time in seconds')
        hers = given.get("hers") is not False or given["note"] != "fact"
        return Note(given["note"], line.text, audience or bea.MIXED, ts, account, _text(given, "topic"), hers, expires)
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
    value = given.get(key) or ""
    if not isinstance(value, str):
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
