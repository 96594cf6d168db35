"""Turning flags, variables and config.json into checked settings."""

import json
import typing
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
from rapidfuzz import fuzz, process

from bea._contract.errors import ConfigError
from bea._contract.schema import convert, in_words, json_schema
from bea._contract.settings import MASK, Setting, settings_of
from bea._core.config.blocks import expand, take_secrets
from bea._core.config.core import CoreSettings
from bea._core.config.discovery import Skill
from bea._core.config.document import MISSING, Document, lookup, walk
from bea._core.config.home import Home
from bea._core.config.inherited import inherited


@attrs.frozen
class Config:
    core: CoreSettings
    skills: Mapping[str, object]
    """Each skill's settings object: None if it declares none, or the ConfigError of one that is off."""
    values: Mapping[str, Any] = attrs.field(repr=False)
    """Every setting, by path. A block that holds secrets has references in their place."""
    secrets: frozenset[str] = attrs.field(repr=False)
    warnings: tuple[str, ...]

    def enabled(self, skill: str) -> bool:
        return bool(self.values.get(f"skills.{skill}.enabled"))


def all_settings(skills: Sequence[Skill]) -> list[Setting]:
    return [*settings_of(CoreSettings), *(setting for skill in skills for setting in skill.settings)]


def schema_of(setting: Setting) -> dict[str, Any]:
    bounds = {"minimum": setting.declared.minimum, "maximum": setting.declared.maximum}
    return json_schema(setting.type) | {name: bound for name, bound in bounds.items() if bound is not None}


def nearest(name: str, known: Sequence[str], cutoff: int = 80) -> str | None:
    match = process.extractOne(name, known, scorer=fuzz.ratio, score_cutoff=cutoff)
    return match[0] if match else None


@attrs.frozen
class Sources:
    """Where values come from. Secrets: flag, variable, file. The rest: flag, file, variable."""

    home: Home
    document: Document
    variables: Mapping[str, str | None]
    flags: Mapping[str, Any]

    def load(self, skills: Sequence[Skill]) -> Config:
        settings = all_settings(skills)
        warnings = tuple(self._strangers(settings, skills))
        values = {setting.path: self.value(setting) for setting in settings_of(CoreSettings)}
        core = self._build(CoreSettings, "", values)
        built: dict[str, object] = {}
        for skill in skills:
            switch, *own = skill.settings
            values[switch.path] = self.value(switch)
            try:
                values |= {setting.path: self.value(setting) for setting in own}
                declared = skill.settings_class
                blocks = {s.path: self._expanded(s, values[s.path], set()) for s in own if s.declared.holds_secrets}
                built[skill.name] = declared and self._build(declared, f"skills.{skill.name}.", values | blocks)
            except ConfigError as error:
                if values[switch.path]:
                    raise
                built[skill.name] = error
        return Config(core, built, values, frozenset(self._secrets(settings)), warnings)

    def _offers(self, setting: Setting) -> list[tuple[str, Any]]:
        """Each place that gives the setting a value, and the value, strongest first."""
        flag = [(setting.declared.flag or setting.path, self.flags.get(setting.path))]
        file = [(f"{self.home.config}: {key}", lookup(self.document, key)) for key in setting.keys]
        variables = [(name, self.variables.get(name) or None) for name in setting.variables]
        offers = flag + (variables + file if setting.declared.secret else file + variables)
        # ProjectBEA writes "" for what is not set.
        empty_counts = setting.type is str and bool(setting.default) and not setting.declared.secret
        return [
            (place, value)
            for place, value in offers
            if value is not MISSING and value is not None and value != MASK and (value != "" or empty_counts)
        ]

    def value(self, setting: Setting) -> Any:
        place, given = next(iter(self._offers(setting)), ("", setting.default))
        try:
            value = convert(given, setting.type) if place else given
            low, high = setting.declared.minimum, setting.declared.maximum
            if value is not None and ((low is not None and value < low) or (high is not None and value > high)):
                raise ValueError(value)
        except ValueError:
            hidden = setting.declared.secret or setting.declared.holds_secrets
            shown = MASK if hidden else json.dumps(given, ensure_ascii=False, default=str)[:80]
            raise ConfigError(f"{place} must be {in_words(schema_of(setting))}, not {shown}.") from None
        if setting.declared.holds_secrets:
            return take_secrets(value, setting.own_variable, {})
        if isinstance(value, Path):
            return self._checked_path(value, place)
        return value.strip() if setting.declared.secret and isinstance(value, str) else value

    def _checked_path(self, given: Path, place: str) -> Path:
        """From her home, if it is relative. It need not exist, but the system must be able to look."""
        if not str(given).isprintable():  # "C:\\temp\\new" with single backslashes holds a tab and a newline
            raise ConfigError(f"{place} has single backslashes. Write each twice, or use forward slashes.")
        try:
            path = self.home.path / given.expanduser()
            path.exists()
        except RuntimeError:
            raise ConfigError(f"{place} begins with the home folder of a user who does not exist.") from None
        except OSError as error:
            raise ConfigError(f"{place} is not a path that she can use: {error.strerror}.") from None
        return path

    def _expanded(self, setting: Setting, block: Any, secrets: set[str]) -> Any:
        literal: dict[str, str] = {}
        for _, given in reversed(self._offers(setting)):
            take_secrets(given, setting.own_variable, literal)
        return expand(take_secrets(block, setting.own_variable, {}), {**self.variables, **literal}, secrets)

    def _build(self, cls: type, prefix: str, values: Mapping[str, Any]) -> Any:
        hints = typing.get_type_hints(cls)
        arguments = {
            field.alias: self._build(hints[field.name], f"{prefix}{field.name}.", values)
            if attrs.has(hints[field.name])
            else values[prefix + field.name]
            for field in attrs.fields(cls)
        }
        try:
            return cls(**arguments)
        except (ValueError, TypeError) as error:
            section = f"{prefix[:-1]}: " if prefix else ""
            raise ConfigError(f"{self.home.config}: {section}{error.args[0]}.") from None

    def _secrets(self, settings: Sequence[Setting]) -> Iterator[str]:
        """Shadowed ones and those of absent skills too: they are still somebody's keys."""
        found = [value for setting in settings if setting.declared.secret for _, value in self._offers(setting)]
        for setting in settings:
            for _, block in self._offers(setting) if setting.declared.holds_secrets else ():
                self._expanded(setting, block, within := set[str]())
                found += within
        for row in inherited():
            if row.secret_variable:
                found += [lookup(self.document, row.name), self.variables.get(row.secret_variable)]
        return (value.strip() for value in found if isinstance(value, str) and value != MASK)

    def _strangers(self, settings: Sequence[Setting], skills: Sequence[Skill]) -> Iterator[str]:
        """Warnings for keys that mean nothing here. A near miss is an error: "privcy" must not pass."""
        keys = {key.casefold() for setting in settings for key in setting.keys}
        known = keys | {row.name.casefold() for row in inherited() if not row.name.isupper()}
        sections = {key[:end] for key in known for end, letter in enumerate(key) if letter == "."} - keys
        loaded = {skill.name.casefold() for skill in skills if skill.cls}
        for path, value in walk(self.document, sections.__contains__):
            parts = path.split(".")
            if path in known or parts[-1].startswith(("_", "$")) or value is None:
                continue
            if path in sections:
                raise ConfigError(f"{self.home.config}: {path} must be an object, in curly braces.")
            if parts[0] == "skills" and parts[1] not in loaded:
                if len(parts) == 2 and (meant := nearest(parts[1], sorted(loaded))):
                    yield f"config.json has {path}, but no such skill is installed. Did you mean {meant}?"
                continue
            if meant := _meant_key(path, sorted(keys | sections)):
                raise ConfigError(f"{self.home.config}: {path} is not a setting. Did you mean {meant}?")
            yield f"config.json has {path}, which is not a setting. It is ignored."


def _meant_key(path: str, known: Sequence[str]) -> str | None:
    """A sibling that is spelt nearly so, or the one key of that name in another section."""
    section, _, name = path.rpartition(".")
    siblings = {key.rpartition(".")[2]: key for key in known if key.rpartition(".")[0] == section}
    elsewhere = [key for key in known if key.rpartition(".")[2] == name]
    if close := nearest(name, list(siblings)):
        return siblings[close]
    return elsewhere[0] if len(elsewhere) == 1 else None
