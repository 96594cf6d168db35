"""`bea doctor`."""

import anyio
import click

from bea._core.engine import Engine
from bea._core.errors import BeaError
from bea._core.events import PUBLIC
from bea._core.host.commands import Launch
from bea._core.host.doctor import Finding
from bea._core.text import printable

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@click.command()
@click.argument("skills", nargs=-1)
@click.pass_obj
def doctor(launch: Launch, skills: tuple[str, ...]) -> None:
    """Check her model and every skill that is on, or the named SKILLS, and give the cure for each fault."""
    if faults := anyio.run(_examine, launch, skills):
        raise BeaError(f"{faults} of the checks failed.")


async def _examine(launch: Launch, named: tuple[str, ...]) -> int:
    faults = 0
    async with launch.engine() as engine:
        if not named:
            faults += _report("privacy", await _privacy(engine)) + _report("model", await engine.owner.check())
        for name in named or [skill.name for skill in launch.skills if engine.config.current.enabled(skill.name)]:
            faults += _report(name, await engine.owner.check(name))
    return faults


async def _privacy(engine: Engine) -> list[Finding]:
    if engine.config.core.privacy == "strict":
        return [Finding("Strict: public turns read nothing private.")]
    lines = await engine.journal.reader.read(types=["perception"], limit=5000, newest=True)
    has_audience = any(line.audience == PUBLIC and line.author and not line.author.trust for line in lines)
    if has_audience and any(line.audience != PUBLIC for line in lines):
        risk = "Private chats share her window with a public place, so she could let something slip."
        return [Finding(f"{risk} Run `bea config set privacy strict`.", "warning")]
    return [Finding("Shared: she reads every conversation in one window.")]


def _report(subject: str, findings: list[Finding]) -> int:
    for finding in findings:
        level = click.style(f"{finding.level:<7}", fg=_COLOURS[finding.level])
        click.echo(f"{level} {subject}: {printable(finding.text)}")
    return sum(finding.level == "fault" for finding in findings)
