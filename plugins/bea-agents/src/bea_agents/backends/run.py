"""One turn of an agent: what a backend is given, and what it fills in."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import attrs

import bea
from bea.llm import Usage
from bea_agents.settings import AgentsSettings


class Listener(Protocol):
    """Whoever the agent works for."""

    def step(self, text: str) -> None:
        """It has begun something."""

    async def permit(self, request: str) -> bool:
        """Whether it may do that."""

    async def choose(self, question: str, choices: Sequence[str]) -> str | None:
        """None if nobody answered."""


@attrs.define(kw_only=True)
class Run:
    """One turn of an agent's program.

    Attributes:
    state: a folder for what the backend keeps of this line, apart from its work.
    scratch: a folder that lasts for this turn.
    usage: so far, so that a turn that is cut short is paid for too.
    totals: of the whole thread, for a backend that reports nothing else.
    """

    prompt: str
    listener: Listener
    settings: AgentsSettings
    folder: Path
    state: Path
    scratch: Path
    model: str
    effort: str
    permissions: str
    servers: dict[str, dict[str, Any]]
    is_job: bool
    is_call: bool
    thread: str
    meter: bea.Meter
    totals: Usage
    usage: Usage = attrs.Factory(Usage)
    _totals_before: Usage = attrs.field(init=False, default=attrs.Factory(lambda run: run.totals, takes_self=True))

    def report_usage(self) -> None:
        """While the turn runs. At the cap it raises BudgetError, which ends the program."""
        self.meter.report(self.usage)

    def count_totals(self, totals: Usage) -> None:
        """Totals that fell were started afresh."""
        now, before = attrs.astuple(totals), attrs.astuple(self._totals_before)
        if any((new or 0) < (old or 0) for new, old in zip(now, before, strict=True)):
            before = attrs.astuple(Usage())
        used: list[Any] = [new and new - (old or 0) for new, old in zip(now, before, strict=True)]
        self.usage = Usage(*used)
        self.totals = totals

    def file(self, name: str, text: str) -> str:
        """For what must stay off the command line, where other users could read it."""
        path = self.scratch / name
        path.write_text(text, encoding="utf-8")
        return str(path)

    async def permit(self, title: str, details: object) -> bool:
        return await self.listener.permit(f"{title}\n{json.dumps(details, ensure_ascii=False, indent=1)}")
