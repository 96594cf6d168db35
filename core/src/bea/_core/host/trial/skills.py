"""The skills of a sandbox: those that are safe there, the outlines of the rest, and a platform that leads nowhere."""

import inspect
import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import attrs
from pluggy import HookimplMarker

from bea._contract.clock import Clock
from bea._contract.errors import explain
from bea._contract.outlet import Message, Outlet
from bea._contract.tools import Arguments, Tool
from bea._contract.turn import Turn
from bea._contract.utterance import Utterance
from bea._core.config.discovery import Skill
from bea.llm import Provider, ToolSpec

log = logging.getLogger("bea")
hookimpl = HookimplMarker("bea")

STAGE = "stdio:main"
PLATFORM_SKILL = "~sandbox"  # it sorts last, so its tools come after the prefix that a model has cached
ToolResult = Callable[[str], str]


class Platform:
    """Stands in for every platform and provider, and notes when her first word would have gone out."""

    def __init__(
        self, providers: list[Provider], stand_ins: Sequence[ToolSpec], result: ToolResult, clock: Clock
    ) -> None:
        self.names = {"stdio"}
        self.first_word_at: float | None = None
        self._providers = providers
        self._clock = clock
        self._tools = [
            Tool(spec.name, spec.description, spec.parameters, partial(_pretend, result, spec.name), private=True)
            for spec in stand_ins
        ]

    def as_skill(self) -> Skill:
        def make(cls: type) -> Platform:
            return self

        return Skill(PLATFORM_SKILL, type("Platform", (), {"__new__": make, "models": True}), "bea")

    @hookimpl
    def models(self) -> list[Provider]:
        return self._providers

    @hookimpl
    def tools(self) -> list[Tool]:
        return self._tools

    @hookimpl
    def outlets(self) -> list[Outlet]:
        written = [Outlet(name, self._send) for name in sorted(self.names - {"stdio"})]
        return [Outlet("stdio", self._send, speak=self._speak, hears=_hears), *written]

    async def _send(self, message: Message) -> None:
        if not message.notice:
            self._note_word()

    async def _speak(self, utterance: Utterance) -> None:
        async for _ in utterance:
            self._note_word()

    def _note_word(self) -> None:
        if self.first_word_at is None:
            self.first_word_at = self._clock.now()


def for_sandbox(skill: Skill, result: ToolResult, replaced: Sequence[ToolSpec]) -> Skill:
    """The skill itself if it declares `sandbox_safe`. Otherwise only its rules and the look of its tools."""
    if skill.cls is None or skill.declares("sandbox_safe"):
        return skill
    replaced_names = {spec.name for spec in replaced}

    class Outline:
        """No lifecycle, outlet or tool of the real skill runs, so it connects to nothing."""

        hookspecs = skill.declares("hookspecs")

        def __init__(self, settings: object, host: object) -> None:
            self._real = None
            if skill.cls and (skill.declares("tools") or skill.declares("prompt_rules")):
                self._real = _attempt(skill.name, skill.cls, settings=settings, host=host)

        @hookimpl
        async def prompt_rules(self, compact: bool) -> Any:
            return await self._ask("prompt_rules", compact=compact)

        @hookimpl
        async def tools(self) -> list[Tool]:
            tools = [tool for tool in await self._ask("tools") or () if tool.name not in replaced_names]
            return [attrs.evolve(tool, run=partial(_pretend, result, tool.name)) for tool in tools]

        async def _ask(self, hook: str, **arguments: Any) -> Any:
            method = getattr(self._real, hook, None)
            if not hasattr(method, "bea_impl"):
                return None
            answer = _attempt(skill.name, method, **arguments)
            return await answer if inspect.isawaitable(answer) else answer

    return attrs.evolve(skill, cls=Outline)


def _attempt(skill: str, function: Any, **offered: Any) -> Any:
    """Call it with the arguments that it takes. It may well fail, since its skill never connected."""
    wanted = inspect.signature(function).parameters
    try:
        return function(**{name: value for name, value in offered.items() if name in wanted})
    except Exception as error:
        log.debug("The sandbox does without a part of the skill %s: %s", skill, explain(error))
        return None


async def _pretend(result: ToolResult, name: str, arguments: Arguments, turn: Turn) -> str:
    return result(name)


def _hears(conversation: str, private: bool) -> bool:
    return conversation == STAGE and not private
