"""`bea review`. Each command works beside the running Bea."""

import json

import anyio
import click

import bea
from bea_review import link
from bea_review.queue import Queue, WaitingLine

_CONFIRM_SECONDS = 3.0
_LOOK_SECONDS = 0.05


@click.group()
def review() -> None:
    """Pass, edit or drop her public lines before they air."""


@review.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print an array of {id, text, conversation}.")
@bea.with_host
async def list_(host: bea.Host, as_json: bool) -> None:
    """Show the lines that wait, oldest first."""
    lines = await Queue(host).lines()
    if as_json:
        rows = [
            {"id": str(line.id), "text": line.event.text, "conversation": line.place, "reason": line.why_kept}
            for line in lines
        ]
        click.echo(json.dumps(rows, ensure_ascii=False))
        return
    for line in lines:
        click.echo(line.describe(host.clock.now()))
    if not lines:
        is_on = any(view.path == "skills.review.enabled" and view.value for view in host.owner.settings())
        click.echo("No line is waiting." if is_on else "Review is off. Run `bea plugins enable review`.", err=True)


@review.command("pass")
@click.argument("id")
@click.option("--text", help="Air these words instead.")
@bea.with_host
async def pass_(host: bea.Host, id: str, text: str | None) -> None:
    """Let a line air now. ID is its number, or `next` for the oldest."""
    queue = Queue(host)
    line = await queue.find(id)
    await queue.pass_(line, text)
    has_aired = await _has_aired(host, line)
    if has_aired is False:
        raise bea.BeaError("It did not air: the guard held it back, or someone dropped it first.")
    click.echo("Passed." if has_aired else "Passed. It airs once Bea is running, unless it is stale by then.")


@review.command()
@click.argument("id")
@bea.with_host
async def drop(host: bea.Host, id: str) -> None:
    """Drop a line. ID is its number, or `next` for the oldest."""
    queue = Queue(host)
    line = await queue.find(id)
    await queue.drop(line)
    if await _has_aired(host, line):
        raise bea.BeaError("It was too late: the line has aired.")
    click.echo("Dropped.")


@review.command()
@bea.with_host
async def stop(host: bea.Host) -> None:
    """Drop every line, and pause her."""
    count = await Queue(host).stop_everything()
    click.echo(f"Paused, and dropped {count:,}. `bea resume` ends the pause.")


@review.command()
@bea.with_host
async def watch(host: bea.Host) -> None:
    """Work the queue with single keys."""
    from bea_review.terminal import Screen  # prompt-toolkit is slow to import

    await Screen(host).run()


@review.command("link")
@click.option("--new", is_flag=True, help="Replace it, so that the earlier link stops working.")
@click.option("--revoke", is_flag=True, help="Have no link at all.")
@click.option(
    "--address", default="", help="Where the moderator reaches the dashboard, such as https://bea.example.org."
)
@bea.with_host
async def link_(host: bea.Host, new: bool, revoke: bool, address: str) -> None:
    """Print a link for a moderator, a phone or an OBS dock. It opens the queue, mute and pause, and nothing else."""
    if revoke:
        await link.replace_key(host, revoke=True)
        click.echo("The link no longer works.")
        return
    ports = [view.value for view in host.owner.settings() if view.path == "skills.dashboard.port"]
    if not ports:
        raise bea.ConfigError("The link opens a page of the dashboard. Run `bea plugins install web` first.")
    key = "" if new else await link.load_key(host)
    path = link.page_path(key or await link.replace_key(host))
    click.echo((address.rstrip("/") or f"http://127.0.0.1:{ports[0]}") + path)


async def _has_aired(host: bea.Host, line: WaitingLine) -> bool | None:
    """None if no running Bea ends the line's wait."""
    with anyio.move_on_after(_CONFIRM_SECONDS):
        while any(not each.amended for each in await host.journal.get([line.id])):  # noqa: ASYNC110
            await anyio.sleep(_LOOK_SECONDS)
        later = await host.journal.read(after=line.id, types=[line.event.airs_as], newest=True)
        return any(event.held == line.id for event in later)
    return None
