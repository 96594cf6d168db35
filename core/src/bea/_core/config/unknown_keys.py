"""Noticing the keys of config.json that mean nothing here, and what was probably meant."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rapidfuzz import fuzz, process

from bea._contract.errors import ConfigError
from bea._contract.settings import Setting
from bea._core.config.discovery import Skill, inherited_settings
from bea._core.config.document import Document, walk


def nearest(name: str, known: Sequence[str], cutoff: int = 80) -> str | None:
    """The known name that is most like it, if it is at least `cutoff` per cent alike."""
    match = process.extractOne(name, known, scorer=fuzz.ratio, score_cutoff=cutoff)
    return match[0] if match else None


def check_keys(document: Document, file: Path, settings: Sequence[Setting], skills: Sequence[Skill]) -> Iterator[str]:
    """Warnings for keys that mean nothing here. A near miss is an error: "privcy" must not pass."""
    keys = {key.casefold() for setting in settings for key in setting.keys}
    known = keys | {row.name.casefold() for row in inherited_settings(skills) if not row.name.isupper()}
    sections = {key[:end] for key in known for end, letter in enumerate(key) if letter == "."} - keys
    sections.add("skills")  # even with none installed
    loaded = {skill.name.casefold() for skill in skills if skill.cls}
    for path, value in walk(document, sections.__contains__):
        parts = path.split(".")
        is_comment = parts[-1].startswith(("_", "$"))
        if path in known or is_comment or value is None:
            continue
        if path in sections:
            raise ConfigError(f"{file}: {path} must be an object, in curly braces.")
        if parts[0] == "skills" and parts[1] not in loaded:
            meant = nearest(parts[1], sorted(loaded)) if len(parts) == 2 else None
            if meant:
                yield f"config.json has {path}, but no such skill is installed. Did you mean {meant}?"
            continue
        if meant := _meant_key(path, sorted(keys | sections)):
            raise ConfigError(f"{file}: {path} is not a setting. Did you mean {meant}?")
        yield f"config.json has {path}, which is not a setting. It is ignored."


def _meant_key(path: str, known: Sequence[str]) -> str | None:
    """A sibling that is spelt nearly so, or the one key of that name in another section."""
    section, _, name = path.rpartition(".")
    siblings = {key.rpartition(".")[2]: key for key in known if key.rpartition(".")[0] == section}
    elsewhere = [key for key in known if key.rpartition(".")[2] == name]
    if close := nearest(name, list(siblings)):
        return siblings[close]
    return elsewhere[0] if len(elsewhere) == 1 else None
