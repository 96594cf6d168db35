"""Checks that tell the owner what is wrong, and the cure."""

from typing import Literal

import attrs

from bea._contract.errors import BeaError, explain
from bea._core.host.engine import Engine

_CHECK_SECONDS = 60.0


@attrs.frozen
class Finding:
    """One result of a skill's `doctor`. A warning or a fault names its cure."""

    text: str
    level: Literal["ok", "warning", "fault"] = "ok"


async def check_skill(engine: Engine, name: str) -> list[Finding]:
    """Run the skill's `doctor`, whether it is on or off."""
    runner = engine.supervisor.runners.get(name)
    if runner is None:
        raise BeaError(f"There is no skill {name}. See `bea plugins list`.")
    if runner.skill.error:
        return [Finding(runner.skill.error, "fault")]
    findings = [Finding(f"It gave no answer in {_CHECK_SECONDS:g} s.", "fault")]
    try:
        with engine.clock.move_on_after(_CHECK_SECONDS):
            doctor = runner.skill.declares("doctor")
            findings = list(await doctor(engine.host_for(name))) if doctor else []
    except Exception as error:
        findings = [Finding(explain(error), "fault")]
    return [attrs.evolve(finding, text=engine.secrets.redact(finding.text)) for finding in findings]
