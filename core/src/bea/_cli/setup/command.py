"""The steps of `bea setup`. Each answer is tested before it is saved, and saved as soon as it passes."""

from collections.abc import Sequence
from typing import Any

import anyio
import click

from bea._cli.setup.interview import Interview, passed, say
from bea._cli.setup.model import LOCAL_SERVERS, choose_model
from bea._contract.errors import BeaError, ConfigError
from bea._core.host.commands import Launch
from bea._core.host.engine import AlreadyRunningError, Engine
from bea._core.host.host import Host
from bea._core.host.profiles import SUMMARIES, Profile

_PLAYING_SECONDS = 60.0


@click.command()
@click.option("--profile", type=click.Choice(list(SUMMARIES), case_sensitive=False), help="What she is for.")
@click.option("--model", metavar="PROVIDER[:MODEL]", help="What she thinks with.")
@click.option("--language", help="Such as it, or auto.")
@click.option("--timezone", help="Such as Europe/Rome.")
@click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="Any other setting.")
@click.option("--server", "servers", multiple=True, default=LOCAL_SERVERS, help="Where to look for local models.")
@click.option("-y", "--yes", is_flag=True, help="Ask nothing: take the options, the environment and the defaults.")
@click.option("--download/--no-download", default=True, help="Fetch the skills' models now, or on first use.")
@click.pass_obj
def setup(
    launch: Launch, /, pairs: Sequence[str], language: str | None, timezone: str | None, yes: bool, **options: Any
) -> None:
    """Set her up, in about five questions. It is safe to run again."""
    if not all("=" in pair for pair in pairs):
        raise click.UsageError("--set takes KEY=VALUE.")
    config = launch.config()
    given = {config.setting(key).path: value for key, _, value in (pair.partition("=") for pair in pairs)}
    given |= {key: value for key, value in {"language": language, "timezone": timezone}.items() if value}
    config.trial(given)
    anyio.run(lambda: _set_up(launch, Interview(given, interactive=not yes), **options))


async def _set_up(
    launch: Launch, interview: Interview, profile: str | None, model: str | None, servers: Sequence[str], download: bool
) -> None:
    async with launch.engine() as engine:
        profiles = {each.name: each for each in engine.owner.profiles()}
        summaries = {name: each.summary for name, each in profiles.items()}
        chosen = profiles[profile or interview.choose("What is she for?", summaries, "solo")]
        await engine.owner.save(
            await choose_model(engine, interview, model, servers, only_local=chosen.name == "local")
        )
        say(f"\n{chosen.why}".rstrip())
        await engine.owner.save(chosen.changes)
        for path in ("language", "timezone", "budget.daily_usd"):
            await _ask_and_save(engine, interview, path)
        asked = {path for paths in chosen.skills.values() for path in paths}
        await engine.owner.save({path: value for path, value in interview.given.items() if path not in asked})
        failed = [name for name, paths in chosen.skills.items() if not await _add_skill(engine, interview, name, paths)]
        if download:
            await _prepare(engine, chosen)
        if chosen.name == "stream" and interview.confirm("\nRehearse her voice, face and captions?", default=True):
            await _rehearse(engine)
        fronts = [front for skill in launch.skills if not skill.builtin and (front := skill.declares("front"))]
        ways = " or ".join(["bea", *(f"bea {front}" for front in fronts)])
        say(f"\nSaved in {engine.config.home.path}. Start her with: {ways}")
        if failed and not interview.interactive:
            raise BeaError(f"These failed their tests, and were left as they were: {', '.join(failed)}.")


async def _ask_and_save(engine: Engine, interview: Interview, path: str) -> None:
    (setting,) = (view for view in engine.owner.settings() if view.path == path)
    while True:
        try:
            return await engine.owner.save(interview.ask(setting))
        except ConfigError as error:
            if not interview.interactive:
                raise
            say(f"  {error}")


async def _add_skill(engine: Engine, interview: Interview, name: str, paths: Sequence[str]) -> bool:
    """False if it was wanted, and does not work."""
    settings, switch = {view.path: view for view in engine.owner.settings()}, f"skills.{name}.enabled"
    again = False
    while True:
        changes: dict[str, Any] = {switch: True}
        if paths and interview.interactive:
            say(f"\n{name}: {settings[switch].help} To skip it, answer nothing.")
        for path in paths:
            changes |= interview.ask(settings[path], again=again)
        if paths and not any(changes.get(path, settings[path].value) for path in paths):
            return True
        try:
            works = not paths or passed(await engine.owner.check(name, trying=changes))
            if not works and interview.confirm("Try again?", default=True):
                again = True
                continue
            if works or interview.confirm("Save it all the same?", default=False):
                await engine.owner.save(changes)
            return works
        except ConfigError as error:
            say(f"  fault: {error}")
            if not (again := interview.confirm("Try again?", default=True)):
                return False


async def _prepare(engine: Engine, profile: Profile) -> None:
    for skill in engine.config.skills:
        is_on = skill.name in profile.skills and engine.config.current.enabled(skill.name)
        if is_on and (prepare := skill.declares("setup").prepare):
            say(f"Getting {skill.name} ready…")
            try:
                await prepare(Host(engine, skill.name))
            except BeaError as error:
                say(f"  warning: {error}")


async def _rehearse(engine: Engine) -> None:
    try:
        await engine.wake()
    except AlreadyRunningError:
        say("She is running already. Rehearse on her dashboard, or by talking to her.")
        return
    await engine.supervisor.settled()
    say("\n".join(await engine.owner.rehearse()))
    await engine.sink.flush(_PLAYING_SECONDS)
    say("If something was missing, `bea doctor` gives the cure.")
