"""A throwaway Bea for skills that try her out, such as `bea eval`."""

import json
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from bea._contract.errors import BeaError
from bea._contract.events import PUBLIC, Event, new_id
from bea._contract.perception import Perception
from bea._core.host.host import Host
from bea._core.host.trial.opening import open_trial
from bea._core.host.trial.skills import PLATFORM_SKILL, STAGE
from bea._core.host.trial.trial import Rehearsal, Trial
from bea.llm import ToolCall, ToolSpec


@asynccontextmanager
async def open_sandbox(
    host: Host,
    settings: Mapping[str, Any] | None = None,
    *,
    stand_ins: Sequence[ToolSpec] = (),
    result: Callable[[str], str] = lambda tool: "ok",
) -> AsyncIterator["Sandbox"]:
    """A throwaway Bea with her prompts, settings and models, and no past. Only what it spends is kept.

    It delivers nothing and connects to no platform. Skills that declare `sandbox_safe` run in it. Of the others
    it has the rules and the tools, but those tools are not run. Open one only at the owner's word.

    Args:
        settings: by path, for the sandbox alone.
        stand_ins: more tools to offer her.
        result: from the name of a tool that is not run to what she is told. It may raise ToolError.
    """
    async with open_trial(host._engine, settings or {}, stand_ins, result) as trial:
        yield Sandbox(trial)


class Sandbox:
    """A throwaway Bea, from `bea.open_sandbox`. `stdio:main` is its stage; every other conversation is written.

    Attributes:
        host: the way into it, as a skill's host is into the real one.
        events: all that has happened in it, passing events too.
    """

    def __init__(self, trial: Trial) -> None:
        self.host = Host(trial.engine, PLATFORM_SKILL)
        self.events = trial.events
        self._trial = trial
        self._engine = trial.engine
        self._last_conversation = STAGE

    @property
    def model_responded(self) -> bool:
        """Whether the latest call to a model got a response. After a failure, False means that the model is down."""
        return self._trial.loan.responded

    async def hear(self, line: Perception) -> bool:
        """Let her perceive a line, which waits for her next turn. True if it is addressed to her."""
        self._last_conversation = line.conversation
        return await self._trial.hear(line)

    async def take_turn(self) -> Rehearsal:
        """Let her deal with what she has heard. Raises BeaError if the model is down or the budget is spent."""
        return await self._trial.take_turn()

    async def give_turn(self, answer: str) -> None:
        """A turn with no model call, in which she says this where the last line was heard. "" is silence."""
        if not answer:
            name, arguments = "stay_silent", {}
        elif self._last_conversation == STAGE:
            name, arguments = "speak", {"mood": "neutral", "message": answer}
        else:
            name, arguments = "send_message", {"conversation": self._last_conversation, "text": answer}
        loan = self._trial.loan
        loan.given = (ToolCall(f"call_{new_id()}", name, json.dumps(arguments, ensure_ascii=False)),)
        try:
            await self._trial.run_turns()
        finally:
            loan.given = None
        if failure := self._engine.mind.failure:
            raise BeaError(self.host.redact(str(failure)))

    async def give_recap(self, text: str) -> None:
        """Make this her summary of what has left the window."""
        recap = Event("recap", text, data={"since": 0, "through": 0, "previous": None}, audience=PUBLIC)
        self._engine.window.add_recaps(await self._engine.journal.append(recap))

    async def write_recap(self) -> str:
        """Fold the whole window into recaps now, and return them. Raises BeaError."""
        self.check_budget()
        engine = self._engine
        await engine.handoff.recap_through(await self.host.journal.latest_seq(), await engine.pools.window_tokens())
        return "\n".join(recap.text for recap in engine.window.recaps.values())

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait until it is true. Raises the cause if the sandbox breaks down first."""
        await self._trial.until(condition)

    def check_budget(self) -> None:
        """Raises BudgetError if the real Bea's budget is spent."""
        self._trial.check_budget()
