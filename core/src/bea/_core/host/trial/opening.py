"""Making a trial engine, and clearing it away."""

import shutil
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

import anyio
import attrs

from bea._contract.errors import ConfigError
from bea._contract.tools import Tool
from bea._core.config.core import CoreSettings
from bea._core.config.discovery import Skill
from bea._core.config.home import Home
from bea._core.config.load import Config
from bea._core.config.prompts import Prompts
from bea._core.config.store import ConfigStore
from bea._core.host.engine import Engine, open_engine
from bea._core.host.trial.models import Loan
from bea._core.host.trial.skills import PLATFORM_SKILL, Platform, ToolResult, for_sandbox
from bea._core.host.trial.trial import Trial
from bea._core.mind.core_tools import CORE_TOOL_NAMES
from bea.llm import ToolSpec

_START_SECONDS = 60.0
_SETTINGS = {
    # A turn starts the moment that it is asked for.
    "consciousness.enabled": True,
    "consciousness.window": 0,
    "attention.cooldown_seconds": 0,
    "attention.voice_cooldown_seconds": 0,
    "attention.quiet_hours": [],
    "attention.guest_turns_per_minute": 0,
    # The real Bea's budget is the one that counts.
    "budget.daily_usd": 0,
    "budget.daily_tokens": 0,
    "trust.waive_approval": [],
    "upkeep.backups_kept": 0,
    "upkeep.retention_days": 0,
}


class _FixedConfig(ConfigStore):
    """Settings and prompts that were read in the real home, for an engine in another."""

    def __init__(self, real: ConfigStore, home: Home, skills: Sequence[Skill]) -> None:
        self._fixed_prompts = real.prompts
        self._fixed = attrs.evolve(
            real.current,
            skills={**real.current.skills, PLATFORM_SKILL: None},
            values={**real.current.values, f"skills.{PLATFORM_SKILL}.enabled": True},
        )
        super().__init__(home, skills, environment={})

    def _read(self) -> tuple[Config, Prompts, object]:
        return self._fixed, self._fixed_prompts, self._stamp_of(self._fixed.core)

    def _stamp_of(self, core: CoreSettings) -> tuple[object, object]:
        return None, None


@asynccontextmanager
async def open_trial(
    real: Engine, settings: Mapping[str, Any], stand_ins: Sequence[ToolSpec], result: ToolResult
) -> AsyncIterator[Trial]:
    """`bea.open_sandbox` explains the arguments."""
    loan = Loan(await real.roster.lend(), real.budget)
    platform = Platform(loan.providers, stand_ins, result, real.clock)
    skills = [*(for_sandbox(skill, result, stand_ins) for skill in real.config.skills), platform.as_skill()]
    real_config = await anyio.to_thread.run_sync(real.config.trial, {**_SETTINGS, **settings})
    async with _temporary_home() as home:
        config = await anyio.to_thread.run_sync(_FixedConfig, real_config, home, skills)
        async with open_engine(config, real.clock, real.host_class) as engine:
            engine.budget.payer = real.budget
            trial = Trial(engine, platform, loan)
            await engine.wake(perceiving=False)
            await _until_skills_run(engine)
            await _refuse_taken_names(engine, stand_ins)
            yield trial


@asynccontextmanager
async def _temporary_home() -> AsyncIterator[Home]:
    folder = Path(await anyio.to_thread.run_sync(partial(tempfile.mkdtemp, prefix="bea-sandbox-")))
    try:
        yield Home(folder)
    finally:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(partial(shutil.rmtree, folder, ignore_errors=True))


async def _until_skills_run(engine: Engine) -> None:
    """Longer than a real start waits: on a busy machine, a turn with a skill missing would be another test."""
    with anyio.move_on_after(_START_SECONDS):
        while not all(runner.settled for runner in engine.supervisor.runners.values()):
            await engine.supervisor.settled()


async def _refuse_taken_names(engine: Engine, stand_ins: Sequence[ToolSpec]) -> None:
    names = Counter(tool.name for _, tool in await engine.dispatcher.gather("tools", Tool))
    for spec in stand_ins:
        if names[spec.name] > 1 or spec.name in CORE_TOOL_NAMES:
            raise ConfigError(f"There is a tool {spec.name} already. Give the stand-in another name.")
