"""`bea plan`."""

import click

import bea
from bea_life.plan.objectives import Plan, Today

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


def _print(today: Today) -> None:
    lines = [f"{_MARKS[e.status]} {e.id}. {e.text}" + f" ({e.outcome})" * bool(e.outcome) for e in today.objectives]
    click.echo(
        bea.printable("\n".join(filter(None, [today.directive, *lines]))) or "There is no plan. Try `bea plan add`."
    )
