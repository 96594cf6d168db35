"""`bea doctor`."""

from functools import partial

import anyio
import click

from bea._contract.errors import BeaError
from bea._contract.events import PUBLIC, Trust
from bea._contract.text import printable
from bea._core.config.discovery import skills_called
from bea._core.host.commands import Launch
from bea._core.host.doctor import Finding
from bea._core.host.engine import Engine
from bea._core.host.owner import Owner
from bea._core.journal.database import DamagedError
from bea._core.upkeep.backups import newest_first, newest_good_backup
from bea._core.upkeep.integrity import check_file

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@click.command()
@click.argument("skills", nargs=-1)
@click.pass_obj
def doctor(launch: Launch, skills: tuple[str, ...]) -> None:
    """Check her home, her model and every skill that is on, or the named SKILLS, and give each fault's cure."""
    names: list[str] = []
    for name in skills:
        names += [skill.name for skill in skills_called(name, launch.skills)] or [name]
    if faults := anyio.run(_examine, launch, tuple(names)):
        raise BeaError(f"{faults} of the checks failed.")


async def _examine(launch: Launch, named: tuple[str, ...]) -> int:
    faults = 0
    async with launch.engine() as engine:
        if not named:
            faults += _report("home", await _home(engine))
            faults += _report("privacy", await _privacy(engine))
            faults += _report("model", await Owner(engine).check())
        for name in named or [skill.name for skill in launch.skills if engine.config.current.enabled(skill.name)]:
            faults += _report(name, await Owner(engine).check(name))
    return faults


async def _home(engine: Engine) -> list[Finding]:
    """Damage ends the examination, since the other checks would write."""
    home = engine.config.home
    try:
        await anyio.to_thread.run_sync(partial(check_file, home.database, thorough=True))
    except DamagedError as error:
        engine.journal.storage._damage = error
        raise
    findings = [Finding("bea.db is sound.")]
    if backups := await anyio.to_thread.run_sync(newest_first, home):
        if await anyio.to_thread.run_sync(newest_good_backup, home) == backups[0]:
            findings.append(Finding(f"The newest backup, {backups[0].name}, is sound."))
        else:
            findings.append(Finding(f"The newest backup, {backups[0]}, is damaged. Run `bea backup`.", "warning"))
    return findings


async def _privacy(engine: Engine) -> list[Finding]:
    if engine.config.core.privacy == "strict":
        return [Finding("Strict: public turns read nothing private.")]
    lines = await engine.journal.reader.read(types=["perception"], limit=5000, newest=True)
    has_audience = any(line.audience == PUBLIC and line.author and line.trust is Trust.GUEST for line in lines)
    if has_audience and any(line.audience != PUBLIC for line in lines):
        risk = "Private chats share one window with a public place, so the model could let something slip."
        return [Finding(f"{risk} Run `bea config set privacy strict`.", "warning")]
    return [Finding("Shared: every conversation is read in one window.")]


def _report(subject: str, findings: list[Finding]) -> int:
    for finding in findings:
        level = click.style(f"{finding.level:<7}", fg=_COLOURS[finding.level])
        click.echo(f"{level} {subject}: {printable(finding.text)}")
    return sum(finding.level == "fault" for finding in findings)
