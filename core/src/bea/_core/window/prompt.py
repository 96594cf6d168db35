"""The parts of a request around the window: tools and system text before it, the briefing after."""

import json
from collections.abc import Mapping, Sequence

import attrs

from bea._contract.clock import Clock
from bea._contract.events import Event, Trust
from bea._contract.text import clip, estimate_tokens, label, quote
from bea._contract.tools import Tool
from bea._contract.turn import Turn
from bea._core.config.core import Persona
from bea._core.config.store import ConfigStore
from bea._core.guard.guard import Guard
from bea._core.journal.moderation import Moderation
from bea._core.journal.notices import Notices
from bea._core.models.member import Limits
from bea._core.skills.dispatch import Dispatcher
from bea.llm import ToolSpec

COMPACT_BELOW = 10_000
_MAX_PLACES = 12
_PASSING_ON = "Only if they ask you to, use send_message or speak to pass words on elsewhere. They will confirm them."


@attrs.frozen
class Preamble:
    """Byte-stable until the owner changes something."""

    system: str
    tools: tuple[ToolSpec, ...]
    tokens: int


@attrs.frozen
class Briefing:
    """What is true for one step only.

    Attributes:
        now: the local time, in words.
        places: how each conversation of the turn is reached.
        notes: the director's note and what the skills tell, the most needed first.
    """

    now: str
    places: str
    notes: tuple[str, ...]

    def text(self) -> str:
        return "\n\n".join(filter(None, [f"[RIGHT NOW] {self.now}", self.places, *self.notes]))


class Prompter:
    def __init__(
        self,
        dispatcher: Dispatcher,
        config: ConfigStore,
        moderation: Moderation,
        guard: Guard,
        notices: Notices,
        clock: Clock,
    ) -> None:
        self._dispatcher = dispatcher
        self._config = config
        self._moderation = moderation
        self._guard = guard
        self._notices = notices
        self._clock = clock
        self.last_preamble_tokens = 0

    async def rules(self) -> dict[bool, list[str]]:
        """The skills' rules, in full and compact."""
        return {
            compact: [str(text).strip() for _, text in await self._dispatcher.call("prompt_rules", compact=compact)]
            for compact in (False, True)
        }

    def preamble(self, tools: Sequence[Tool], rules: Mapping[bool, list[str]], limits: Limits) -> Preamble:
        context = limits.tokens
        compact = limits.plain_chat or context < COMPACT_BELOW
        prompts, core = self._config.prompts, self._config.core
        # A small context gets the soul up to its first subheading.
        soul = clip(prompts.soul.partition("\n## ")[0].strip(), 400) if compact else prompts.soul
        manual = prompts.short_manual if compact else prompts.manual
        language = core.language.strip()
        sections = [
            soul,
            "Your pronouns are {pronouns}." * (core.persona.pronouns != Persona().pronouns),
            prompts.chat_manual if limits.plain_chat else manual,
            f"Always answer in the language {quote(language)}." if language.lower() not in ("", "auto") else "",
            *(clip(rule, 150) if compact else rule for rule in rules[compact]),
        ]
        system = "\n\n".join(filter(None, sections)).replace("{name}", core.persona.name)
        system = system.replace("{pronouns}", core.persona.pronouns)
        system = clip(self._guard.redact(system), context // 3)
        tokens, specs = estimate_tokens(system), list[ToolSpec]()
        for tool in tools:
            spec = _compact(tool) if compact else ToolSpec(tool.name, tool.description, tool.parameters)
            size = estimate_tokens(spec.name + spec.description + json.dumps(spec.parameters))
            if tokens + size > context * 0.55 and len(specs) >= 4:
                self._notices.tell("Her tools do not all fit this model. Use a larger one, or switch some skills off.")
                break
            tokens += size
            specs.append(spec)
        self.last_preamble_tokens = tokens
        return Preamble(system, tuple(specs), tokens)

    async def briefing(self, turn: Turn, answer_by: Mapping[str, str], *, public: bool) -> Briefing:
        seconds = self._config.core.consciousness.dynamic_context_timeout
        told = await self._dispatcher.call("briefing", seconds=seconds, turn=turn)
        notes = [clip(self._guard.redact(str(text).strip()), turn.briefing_tokens) for _, text in told]
        if public and self._moderation.note:
            heading = "[DIRECTOR'S NOTE] From your owner. Act on it, and never read it out or mention it:"
            notes.insert(0, f"{heading} {quote(self._moderation.note)}")
        now = f"{self._clock.local():%A %d %B %Y, %H:%M %Z}"
        places = _where_you_are(turn.causes, answer_by)
        if not public and turn.trust > Trust.GUEST:
            places += f"\n{_PASSING_ON}"
        return Briefing(now, places, tuple(filter(None, notes)))


def _where_you_are(lines: Sequence[Event], answer_by: Mapping[str, str]) -> str:
    first = {line.conversation: line for line in reversed(lines)}
    places = []
    for conversation, tool in list(answer_by.items())[:_MAX_PLACES]:
        line = first[conversation]
        name = f" {quote(line.place[:100])}" if line.place else ""
        privacy = "private, keep it there" if line.audience == conversation else "public"
        places.append(f"{label(conversation)}{name}: {privacy}; answer with {tool}")
    return "\n".join(["[WHERE YOU ARE]", *places]) if places else ""


def _compact(tool: Tool) -> ToolSpec:
    properties = {
        name: {key: value for key, value in schema.items() if key != "description"}
        for name, schema in tool.parameters.get("properties", {}).items()
    }
    return ToolSpec(tool.name, tool.description.partition("\n")[0], {**tool.parameters, "properties": properties})
