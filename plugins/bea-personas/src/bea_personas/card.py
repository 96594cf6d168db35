"""A character card of any version, as a soul and a lorebook."""

from collections.abc import Mapping
from typing import Any

from attrs import frozen

import bea
from bea_personas.lorebook import Entry, Lorebook, read_lorebook
from bea_personas.macros import Macros

_SECTIONS = {
    "description": "About you",
    "scenario": "Your situation",
    "system_prompt": "How to play the part",
    "first_mes": "How you might open a conversation",
    "mes_example": "Examples of how you talk",
}
_FOR_SMALL_MODELS = 900


@frozen
class Character:
    name: str
    soul: str
    lorebook: Lorebook
    left_out: list[str]


def read_card(card: Mapping[str, Any], user: str) -> Character:
    """Its notes, tags and creator never reach a prompt."""
    data = _folded(card)
    data = _folded(data["data"]) if isinstance(data.get("data"), dict) else data
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    name = " ".join(bea.printable(texts.get("nickname", "").strip() or texts.get("name", "")).split())[:100]
    if not name or not any(texts.get(key, "").strip() for key in (*_SECTIONS, "personality")):
        raise bea.BeaError('That is no character card: it needs a "name", and a "description" or the like.')
    macros = Macros("{name}", user)
    parts = {key: macros.expand(texts.get(key, "")) for key in (*_SECTIONS, "personality")}
    parts["mes_example"] = parts["mes_example"].replace("<START>", "---").replace("<start>", "---").strip("-\n")
    # A small model reads only up to the first heading.
    if len(parts["description"]) <= _FOR_SMALL_MODELS:
        gist = parts.pop("description")
    else:
        gist = parts["description"][:_FOR_SMALL_MODELS].rpartition(" ")[0] + "…"
    opening = "\n\n".join(filter(None, ["You are {name}.", parts["personality"], gist]))
    sections = [f"## {heading}\n\n{parts[key]}" for key, heading in _SECTIONS.items() if parts.get(key)]

    lorebook, left_out = read_lorebook(data.get("character_book"))
    reminders = [texts.get("post_history_instructions", ""), _depth_prompt(data)]
    lorebook.entries.extend(Entry(text, constant=True, order=1e9, priority=1e9) for text in reminders if text.strip())
    for entry in lorebook.entries:
        macros.expand(entry.content)
    left_out += [f"the macro {{{{{name}}}}}" for name in sorted(macros.unknown)]
    left_out += ["the other greetings"] * bool(data.get("alternate_greetings") or data.get("group_only_greetings"))
    soul = bea.printable("\n\n".join([opening, *sections])).encode(errors="replace").decode()
    return Character(name, soul, lorebook, left_out)


def _folded(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in fields.items()}


def _depth_prompt(data: Mapping[str, Any]) -> str:
    try:
        return str(data["extensions"]["depth_prompt"]["prompt"] or "")
    except (KeyError, TypeError):
        return ""
