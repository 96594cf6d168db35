"""`bea agents`. The terminal is one conversation, with at most one open line."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

import bea
from bea_agents.menu import MENU, Parameter
from bea_agents.records import Job, Line, Shelf

if TYPE_CHECKING:
    from bea_agents.controls import Controls


@click.group()
def agents() -> None:
    """Work with a coding agent: `pickup` a line, and `ask` on it."""


class _Terminal:
    def __init__(self, host: bea.Host, streaming: str) -> None:
        self._host = host
        self._streaming = streaming

    def step(self, text: str) -> None:
        if self._streaming != "off":
            self._note("· " + bea.clip(" ".join(self._host.redact(text).split()), 50))

    async def permit(self, request: str) -> bool:
        return await self.choose(f"The agent asks to use {request}", ["Allow", "Deny"]) == "Allow"

    async def choose(self, question: str, choices: Sequence[str]) -> str | None:
        self._note("\n".join([question, *(f"  {number}. {each}" for number, each in enumerate(choices, 1))]))
        try:  # on the loop, where Ctrl-C can reach it; this process has nothing else to do
            number: int = click.prompt("Which", type=click.IntRange(1, len(choices)), err=True)
        except click.Abort:
            return None
        return choices[number - 1]

    def _note(self, text: str) -> None:
        click.echo(bea.printable(self._host.redact(text)), err=True)


def _controls(host: bea.Host) -> "Controls":
    from bea_agents.controls import Controls
    from bea_agents.switchboard import TERMINAL

    return Controls(host, host.settings, host.owner.author, TERMINAL)


@agents.command()
@click.argument("words", nargs=-1, required=True)
@bea.with_host
async def ask(host: bea.Host, words: tuple[str, ...]) -> None:
    """Say something on the open line, and print the answer."""
    controls = _controls(host)
    line = await controls.current()
    await controls.runner.processes.end_orphans()
    await Shelf(host, Line).change(line.id, used_at=host.clock.now())
    terminal = _Terminal(host, line.streaming or controls.settings.streaming)
    click.echo(bea.printable((await controls.runner.run(line, " ".join(words), controls.author.key, terminal)).text))


@agents.command()
@click.argument("name")
@bea.with_host
async def delete(host: bea.Host, name: str) -> None:
    """Remove a line for good. Its folder stays."""
    controls = _controls(host)
    line = await controls.named(name)
    await controls.runner.processes.end(line.id)
    await Shelf(host, Line).remove(line)
    click.echo(f"{line.name} is gone.")


@agents.command()
@click.option("--cancel", metavar="ID", help="Stop that job.")
@bea.with_host
async def jobs(host: bea.Host, cancel: str | None) -> None:
    """List her jobs."""
    shelf = Shelf(host, Job)
    if cancel:
        if not await shelf.where(id=cancel, status="running"):
            raise bea.BeaError("No job with that id is running. `bea agents jobs` lists them.")
        await shelf.change(cancel, {"status": "running"}, status="cancelled", ended_at=host.clock.now())
        await _controls(host).runner.processes.end(cancel)
    rows = [f"{job.id}  {job.status:<11}  {bea.printable(job.name)}" for job in await shelf.where()]
    click.echo("\n".join(rows) or "There are no jobs yet.")


def _parameter(parameter: Parameter, is_option: bool) -> click.Parameter:
    kind = click.Choice(parameter.choices, case_sensitive=False) if parameter.choices else None
    if is_option:
        return click.Option([f"--{parameter.name}"], type=kind, help=parameter.help)
    return click.Argument([parameter.name], type=kind, required=parameter.required)


def _command(name: str, description: str, parameters: Sequence[Parameter]) -> click.Command:
    @bea.with_host
    async def run(host: bea.Host, /, **given: Any) -> None:
        click.echo(await getattr(_controls(host), name)(**{key: value for key, value in given.items() if value}))

    params = [
        _parameter(each, not each.required and each.name != "name" and len(parameters) > 1) for each in parameters
    ]
    return click.Command(name, callback=run, params=params, help=description)


for _name, _entry in MENU.items():
    agents.add_command(_command(_name, *_entry))
