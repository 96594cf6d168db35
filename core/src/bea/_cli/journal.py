"""`bea log` and `bea budget`."""

import json
from datetime import UTC, datetime
from typing import Any

import attrs
import click

from bea._cli.tables import print_table
from bea._contract.events import PUBLIC, Event
from bea._contract.text import printable
from bea._core.host.commands import with_host
from bea._core.host.host import Host
from bea._core.models.budget import RAISE_THE_CAP, Spend
from bea._core.models.prices import CAUTIOUS

_TOO_LONG = ("briefing", "request", "opaque", "call_opaque")


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print an object a line.")
@click.option("--type", "types", multiple=True, help="Only events of this type, such as perception or speech.")
@click.option("-n", "--last", type=click.IntRange(1, 100_000), help="Only the last so many.")
@click.option("-f", "--follow", is_flag=True, help="Go on printing events as they happen.")
@with_host
async def log(host: Host, as_json: bool, types: tuple[str, ...], last: int | None, follow: bool) -> None:
    """Print the journal, an event a line."""

    def show(page: list[Event]) -> None:
        lines = (json.dumps(_as_json(event)) if as_json else _as_text(event, host) for event in page)
        click.echo("\n".join(lines))

    tail = await host.journal.read(types=types, limit=last, newest=True) if last else []
    after = tail[0].seq - 1 if tail else 0
    while page := await host.journal.read(after=after, types=types):
        show(page)
        after = page[-1].seq
    if follow:
        async for page in host.journal.follow(after, types=types):
            show(page)


@click.command()
@click.option("--days", type=click.IntRange(1, 3660), default=7, show_default=True, help="How far to look back.")
@click.option("--json", "as_json", is_flag=True, help="Print an array of objects.")
@with_host
async def budget(host: Host, days: int, as_json: bool) -> None:
    """Show what she spent, by day, role and model."""
    rows = await host.owner.spend(days)
    if as_json:
        click.echo(json.dumps([attrs.asdict(row) for row in rows], indent=2))
        return
    if rows:
        headings = ("Day (UTC)", "Role", "Model", "Calls", "In", "Out", "Cache hits", "Cost")
        print_table(headings, map(_cells, rows), numbers_from=3)
    today, caps = await host.owner.spend(1), host.config.budget
    tokens = sum(row.input_tokens + row.output_tokens for row in today)
    dollar_cap = f"of ${caps.daily_usd:.2f}" if caps.daily_usd else "(no cap)"
    token_cap = f"of {caps.daily_tokens:,}" if caps.daily_tokens else "(no cap)"
    click.echo(f"Today: {_dollars(today)} {dollar_cap}, {tokens:,} tokens {token_cap}.")
    if any(row.unpriced_calls for row in rows):
        assumed = f"${CAUTIOUS.input:g} in and ${CAUTIOUS.output:g} out per million tokens"
        click.echo(f"A model's price is unknown, so it counts at {assumed}. Set it under budget.prices in config.json.")
    if caps.daily_usd and sum(row.usd for row in today) >= caps.daily_usd * (1 - caps.owner_reserve):
        click.echo(f"The cap is reached. {RAISE_THE_CAP}")


def _cells(row: Spend) -> list[object]:
    cache_hits = row.cached_tokens / max(1, row.input_tokens)
    tokens = [f"{row.input_tokens:,}", f"{row.output_tokens:,}"]
    return [row.day, row.role, row.model, row.calls, *tokens, f"{cache_hits:.0%}", _dollars([row])]


def _dollars(rows: list[Spend]) -> str:
    usd = sum(row.usd for row in rows)
    if any(row.unpriced_calls for row in rows):
        return f"${usd:.4f} (assumed)"
    return f"${usd:.4f}"


def _as_json(event: Event) -> dict[str, Any]:
    author = event.author
    return attrs.asdict(event, recurse=False) | {
        "ts": datetime.fromtimestamp(event.ts, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "author": author and author.name,
        "author_id": author and author.key,
    }


def _as_text(event: Event, host: Host) -> str:
    """On one line. An event with no text shows its data, less the parts that fill a screen."""
    parts = [f"{host.clock.local(event.ts):%Y-%m-%d %H:%M:%S} {event.type:<10}", event.conversation]
    if event.audience != PUBLIC:
        parts.append("(private)")
    if event.author:
        parts.append(f"{event.author.name} <{event.author.key}>:")
    if event.type == "turn":
        parts.append(f"#{event.seq}")
    if event.type == "call":
        parts.append(f"{event.call.name} ->")
    details = {key: value for key, value in event.data.items() if key not in _TOO_LONG}
    if event.text:
        parts.append(event.text)
    elif details:
        parts.append(json.dumps(details, ensure_ascii=False))
    text = printable(" ".join(part for part in parts if part))
    return " ".join(text.splitlines())


COMMANDS = [log, budget]
