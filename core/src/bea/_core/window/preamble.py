"""The start of a request: the system text and the tools."""

import json
from collections.abc import Sequence

import attrs

from bea._contract.text import clip, estimate_tokens, quote
from bea._core.config.core import PersonaSettings
from bea._core.config.prompts import Prompts
from bea._core.models.member import Limits
from bea.llm import ToolSpec

_COMPACT_BELOW_TOKENS = 10_000
_COMPACT_SOUL_TOKENS = 400
_COMPACT_RULE_TOKENS = 150
_MOST_OF_THE_CONTEXT = 0.55
_TOOLS_ALWAYS_KEPT = 4  # those with which she answers


@attrs.frozen
class Instructions:
    """All that she is told about herself, whichever model reads it. It holds no secret.

    Attributes:
        rules: what the skills add to the system text.
        compact_rules: the same for a small model.
        tools: the core's own come first.
    """

    prompts: Prompts
    persona: PersonaSettings
    language: str
    rules: Sequence[str]
    compact_rules: Sequence[str]
    tools: Sequence[ToolSpec]


@attrs.frozen
class Preamble:
    """Byte-stable until the owner changes something, so that providers can cache it."""

    system: str
    tools: tuple[ToolSpec, ...]
    tokens: int


def build_preamble(instructions: Instructions, limits: Limits) -> Preamble:
    """For that model. The last tools are left out if they do not all fit."""
    is_compact = limits.plain_chat or limits.tokens < _COMPACT_BELOW_TOKENS
    system = clip(_system_text(instructions, is_compact, limits.plain_chat), limits.tokens // 3)
    tokens = estimate_tokens(system)
    specs: list[ToolSpec] = []
    for tool in instructions.tools:
        spec = _compact(tool) if is_compact else tool
        size = estimate_tokens(spec.name + spec.description + json.dumps(spec.parameters))
        if tokens + size > limits.tokens * _MOST_OF_THE_CONTEXT and len(specs) >= _TOOLS_ALWAYS_KEPT:
            break
        tokens += size
        specs.append(spec)
    return Preamble(system, tuple(specs), tokens)


def _system_text(instructions: Instructions, is_compact: bool, is_plain_chat: bool) -> str:
    prompts = instructions.prompts
    persona = instructions.persona
    soul = prompts.soul
    manual = prompts.manual
    rules = instructions.rules
    if is_compact:
        up_to_first_subheading = soul.partition("\n## ")[0].strip()
        soul = clip(up_to_first_subheading, _COMPACT_SOUL_TOKENS)
        manual = prompts.chat_manual if is_plain_chat else prompts.short_manual
        rules = [clip(rule, _COMPACT_RULE_TOKENS) for rule in instructions.compact_rules]

    sections = [soul]
    if persona.pronouns != PersonaSettings().pronouns:
        sections.append("Your pronouns are {pronouns}.")
    sections.append(manual)
    language = instructions.language.strip()
    if language.lower() not in ("", "auto"):
        sections.append(f"Always answer in the language {quote(language)}.")
    sections += rules
    text = "\n\n".join(section for section in sections if section)
    return text.replace("{name}", persona.name).replace("{pronouns}", persona.pronouns)


def _compact(tool: ToolSpec) -> ToolSpec:
    """With the first line of its description, and none for its parameters."""
    properties = {
        name: {key: value for key, value in schema.items() if key != "description"}
        for name, schema in tool.parameters.get("properties", {}).items()
    }
    return ToolSpec(tool.name, tool.description.partition("\n")[0], {**tool.parameters, "properties": properties})
