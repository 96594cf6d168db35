"""`bea plan`."""

from pathlib import Path

import anyio
import click

import bea
from bea_life.plan import projectbea
from bea_life.plan.objectives import CHANGED, Plan
from bea_life.service import Today

_MARKS = {"pending": "[ ]", "active": "[>]", "done": "[x]", "dropped": "[-]"}


@click.group()
def plan() -> None:
    """Give her a plan for today."""


@plan.command()
@bea.with_host
async def show(host: bea.Host) -> None:
    """Print the plan."""
    _print(await Plan(host).read())


@plan.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--detail", default="", help="More about it.")
@bea.with_host
async def add(host: bea.Host, text: tuple[str, ...], detail: str) -> None:
    """Add an objective."""
    _print(await Plan(host).add(" ".join(text), detail))


@plan.command()
@click.argument("text", nargs=-1)
@bea.with_host
async def directive(host: bea.Host, text: tuple[str, ...]) -> None:
    """Say what the day is about. With no text, clear it."""
    _print(await Plan(host).set_directive(" ".join(text)))


@plan.command()
@click.argument("number", type=int)
@bea.with_host
async def remove(host: bea.Host, number: int) -> None:
    """Take an objective off the plan."""
    _print(await Plan(host).remove(number))


@plan.command()
@bea.with_host
async def reset(host: bea.Host) -> None:
    """Empty the plan."""
    _print(await Plan(host).reset())


@plan.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@bea.with_host
async def import_(host: bea.Host, file: Path) -> None:
    """Add the directive, objectives and reminders of ProjectBEA's bea.db. It can be run twice."""
    tables = await anyio.to_thread.run_sync(projectbea.read_tables, file)
    report = await host.storage.write(lambda db: projectbea.store(db, tables, host.clock.now()))
    await host.record(bea.Event(CHANGED))
    directive = ", and the directive" if report.added["settings"] else ""
    click.echo(f"Imported {report.added['objectives']} objectives and {report.added['agenda']} reminders{directive}.")
    for left in report.left:
        click.echo(bea.printable(f"Left: {left}."))


def _print(today: Today) -> None:
    lines = [today.directive] if today.directive else []
    for objective in today.objectives:
        outcome = f" ({objective.outcome})" if objective.outcome else ""
        lines.append(f"{_MARKS[objective.status]} {objective.id}. {objective.text}{outcome}")
    click.echo(bea.printable("\n".join(lines)) or "There is no plan. Try `bea plan add`.")
