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
_LAST = 1e9  # past any order or priority that a card can give


@frozen
class Character:
    """What a card comes to. `left_out` names the parts of it that Bea has no use for."""

    name: str
    soul: str
    lorebook: Lorebook
    left_out: list[str]


def read_card(card: Mapping[str, Any], user: str) -> Character:
    """Its notes, tags and creator never reach a prompt."""
    data = _folded(card)
    if isinstance(data.get("data"), dict):  # from version 2 on
        data = _folded(data["data"])
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    given_name = texts.get("nickname", "").strip() or texts.get("name", "")
    name = " ".join(bea.printable(given_name).split())[:100]
    if not name or not any(texts.get(key, "").strip() for key in (*_SECTIONS, "personality")):
        raise bea.BeaError('That is no character card: it needs a "name", and a "description" or the like.')

    macros = Macros("{name}", user)
    soul = _soul(texts, macros)
    lorebook, left_out = read_lorebook(data.get("character_book"))
    for reminder in (texts.get("post_history_instructions", ""), _depth_prompt(data)):
        if reminder.strip():
            lorebook.entries.append(Entry(reminder, constant=True, order=_LAST, priority=_LAST))

    for entry in lorebook.entries:
        macros.expand(entry.content)  # only to learn which macros are unknown
    left_out += [f"the macro {{{{{name}}}}}" for name in sorted(macros.unknown)]
    if data.get("alternate_greetings") or data.get("group_only_greetings"):
        left_out.append("the other greetings")
    return Character(name, soul, lorebook, left_out)


def _soul(texts: Mapping[str, str], macros: Macros) -> str:
    parts = {key: macros.expand(texts.get(key, "")) for key in (*_SECTIONS, "personality")}
    parts["mes_example"] = parts["mes_example"].replace("<START>", "---").replace("<start>", "---").strip("-\n")
    # A small model reads only up to the first heading.
    if len(parts["description"]) <= _FOR_SMALL_MODELS:
        gist = parts.pop("description")
    else:
        gist = parts["description"][:_FOR_SMALL_MODELS].rpartition(" ")[0] + "…"
    opening = [part for part in ("You are {name}.", parts["personality"], gist) if part]
    sections = [f"## {heading}\n\n{parts[key]}" for key, heading in _SECTIONS.items() if parts.get(key)]
    soul = bea.printable("\n\n".join([*opening, *sections]))
    return soul.encode(errors="replace").decode()


def _folded(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in fields.items()}


def _depth_prompt(data: Mapping[str, Any]) -> str:
    try:
        return str(data["extensions"]["depth_prompt"]["prompt"] or "")
    except (KeyError, TypeError):
        return ""
