"""Finding the installed skills, and what each class declares while it is off."""

import inspect
import os
import re
from collections.abc import Sequence
from functools import cache, cached_property
from importlib import metadata
from typing import Any

import attrs

from bea._contract.errors import explain
from bea._contract.schema import json_schema
from bea._contract.settings import Declaration, InheritedSetting, Setting, settings_of

GROUP = "bea.plugins"


@attrs.frozen
class Skill:
    """An installed skill, and what its class declares. If it has no class, `error` says why."""

    name: str
    cls: type[Any] | None
    package: str = ""
    version: str = ""
    error: str | None = None

    @property
    def builtin(self) -> bool:
        """A plain install of Bea brings it, so it always loads and cannot be switched off."""
        return self.package in _builtin_packages()

    @property
    def bundled(self) -> bool:
        """It is built in, or one of Bea's own extras installs it."""
        return self.builtin or self.package in _own_requirements()

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.cls) or "").partition("\n")[0] if self.cls else ""

    @property
    def settings_class(self) -> type | None:
        declared: type | None = self.declares("Settings")
        return declared

    @property
    def settings(self) -> list[Setting]:
        """Its switch, then its own."""
        prefix = f"skills.{self.name}."
        switch = Setting(prefix + "enabled", bool, bool(self.declares("starts_on")), Declaration(self.summary))
        settings = [switch, *(settings_of(self.settings_class, prefix) if self.settings_class else ())]
        if former := self.declares("former_name"):
            return [_with_alias(each, f"skills.{former}.{each.path.removeprefix(prefix)}") for each in settings]
        return settings

    def declares(self, name: str, default: Any = None) -> Any:
        return getattr(self.cls, name, default)

    def implements(self, hook: str) -> bool:
        """Known from its class, so also while it is not running."""
        return hook in self._hooks

    @cached_property
    def _hooks(self) -> set[str]:
        """They are asked for before every model call, and looking through a class is slow."""
        hooks = set()
        for name in dir(self.cls):
            options = getattr(getattr(self.cls, name, None), "bea_impl", None)
            if isinstance(options, dict):
                hooks.add(options.get("specname") or name)
        return hooks


@cache
def _own_requirements() -> dict[str, str]:
    """The lines of Bea's metadata that require one of her own packages, by that package's name."""
    lines = (line for line in metadata.requires("bea") or () if line.startswith("bea-"))
    return {re.split(r"[^\w.-]", line)[0]: line for line in lines}


@cache
def _builtin_packages() -> set[str]:
    return {"bea", *(name for name, line in _own_requirements().items() if "extra ==" not in line)}


def discover(*, every: bool = False) -> list[Skill]:
    """In name order. BEA_PLUGINS narrows them down, unless `every` is set; built-ins always load."""
    points: dict[str, list[metadata.EntryPoint]] = {}
    for point in metadata.entry_points(group=GROUP):
        points.setdefault(point.name, []).append(point)
    skills = [_unloaded(points[name][0]) for name in sorted(points)]
    chosen = None if every else os.environ.get("BEA_PLUGINS")
    if chosen is not None:
        wanted = [skill for name in chosen.split(",") for skill in skills_called(name, skills)]
        skills = [skill for skill in skills if skill.builtin or skill in wanted]
    return [_load(skill, points[skill.name]) for skill in skills]


def skills_called(name: str, skills: Sequence[Skill]) -> list[Skill]:
    """The skill of that name, or else every skill of the package of that name, with or without its `bea-`."""
    spelt = _spelt(name)
    by_own_name = [skill for skill in skills if _spelt(skill.name) == spelt]
    return by_own_name or [skill for skill in skills if _spelt(skill.package) in (spelt, f"bea-{spelt}")]


def inherited_settings(skills: Sequence[Skill]) -> list[InheritedSetting]:
    """Those of other programs, as far as the skills know them."""
    return [setting for skill in skills for setting in skill.declares("inherited_settings", list)()]


def _spelt(name: str) -> str:
    return name.strip().casefold().replace("_", "-")


def _with_alias(setting: Setting, alias: str) -> Setting:
    declared = attrs.evolve(setting.declared, aliases=(*setting.declared.aliases, alias))
    return attrs.evolve(setting, declared=declared)


def _unloaded(point: metadata.EntryPoint) -> Skill:
    origin = point.dist.metadata if point.dist else {"Name": "", "Version": ""}
    return Skill(point.name, None, origin["Name"], origin["Version"])


def _load(skill: Skill, rivals: Sequence[metadata.EntryPoint]) -> Skill:
    point = rivals[0]
    if len(rivals) > 1:
        packages = " and ".join(rival.dist.name for rival in rivals if rival.dist)
        return attrs.evolve(skill, error=f"{packages} both use this name. Uninstall one.")
    try:
        loaded = attrs.evolve(skill, cls=point.load())
        if not isinstance(loaded.cls, type):
            raise TypeError(f"{point.value} must be a class")
        for setting in loaded.settings:  # a bad declaration must fail this skill, not the whole config
            json_schema(setting.type)
    except (Exception, SystemExit) as error:
        return attrs.evolve(skill, error=f"It failed to import: {explain(error)}")
    return loaded
