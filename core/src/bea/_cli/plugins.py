"""`bea plugins`."""

import json

import anyio
import attrs
import click

from bea._cli.tables import print_table
from bea._contract.errors import ConfigError
from bea._core.config.discovery import Skill, skills_called
from bea._core.config.home import is_held
from bea._core.config.load import Config
from bea._core.config.unknown_keys import nearest
from bea._core.host.commands import Launch


@attrs.frozen
class _Listing:
    """One skill, with the fields of `bea plugins list --json`."""

    name: str
    package: str
    version: str
    enabled: bool
    error: str | None

    @property
    def state(self) -> str:
        if self.error:
            return "failed"
        return "on" if self.enabled else "off"


@click.group()
def plugins() -> None:
    """List, switch, install and write skills. A running Bea follows a switch at once."""


@plugins.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print an array of objects.")
@click.option("--all", "with_builtins", is_flag=True, help="Include the built-in ones.")
@click.pass_obj
def list_(launch: Launch, as_json: bool, with_builtins: bool) -> None:
    """Show the installed skills."""
    config = launch.config()
    failures = anyio.run(_failures, launch) if is_held(config.home.lock("mind")) else {}
    skills = [skill for skill in launch.skills if with_builtins or not skill.builtin]
    listed = [_listing(skill, config.current, failures) for skill in skills]
    if as_json:
        click.echo(json.dumps([attrs.asdict(each) for each in listed], indent=2, ensure_ascii=False))
    elif not listed:
        click.echo("No skill is installed.")
    else:
        table = [
            (each.name, each.state, f"{each.package} {each.version}", each.error or skill.summary)
            for skill, each in zip(skills, listed, strict=True)
        ]
        print_table(("Skill", "State", "Package", "About"), table)


def _listing(skill: Skill, config: Config, failures: dict[str, str]) -> _Listing:
    enabled = config.enabled(skill.name)
    settings = config.skills[skill.name]
    error = skill.error
    if not error and isinstance(settings, ConfigError):
        error = str(settings)
    if not error and enabled:
        error = failures.get(skill.name)
    return _Listing(skill.name, skill.package, skill.version, enabled, error or None)


@plugins.command()
@click.argument("names", nargs=-1, required=True)
@click.pass_obj
def enable(launch: Launch, names: tuple[str, ...]) -> None:
    """Switch skills on. A package's name stands for all of its skills."""
    _switch(launch, names, on=True)


@plugins.command()
@click.argument("names", nargs=-1, required=True)
@click.pass_obj
def disable(launch: Launch, names: tuple[str, ...]) -> None:
    """Switch skills off."""
    _switch(launch, names, on=False)


def _switch(launch: Launch, names: tuple[str, ...], *, on: bool) -> None:
    switchable = [skill for skill in launch.skills if not skill.builtin]
    chosen = []
    for name in names:
        called = skills_called(name, switchable)
        if not called:
            meant = nearest(name, [skill.name for skill in switchable], 60)
            hint = f"Did you mean {meant}?" if meant else "See `bea plugins list`."
            raise ConfigError(f"No skill called {name} is installed. {hint}")
        for skill in called:
            if on and skill.error:
                raise ConfigError(f"The skill {skill.name} cannot run. {skill.error}")
            chosen.append(skill.name)
    launch.flags |= {f"skills.{name}.enabled": False for name in chosen}  # its settings may be what is wrong
    launch.config().save({f"skills.{name}.enabled": on for name in chosen})
    for name in chosen:
        click.echo(f"{name} is {'on' if on else 'off'}.")


async def _failures(launch: Launch) -> dict[str, str]:
    """What the running Bea has recorded since she started."""
    async with launch.engine() as engine:
        starts = await engine.journal.reader.read(types=["started"], limit=1, newest=True)
        events = await engine.journal.reader.read(after=starts[0].seq if starts else 0, types=["skill"], newest=True)
    return {event.skill: event.text for event in events}
