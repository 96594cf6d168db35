"""Finding the installed skills, and what each class declares while it is off."""

import inspect
import os
import re
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from typing import Any

import attrs

from bea._contract.errors import explain
from bea._contract.schema import json_schema
from bea._contract.settings import Declaration, Setting, settings_of

GROUP = "bea.plugins"


@attrs.frozen
class Skill:
    name: str
    cls: type[Any] | None
    package: str = ""
    version: str = ""
    error: str | None = None
    """Why there is no class."""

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
        return [switch, *(settings_of(self.settings_class, prefix) if self.settings_class else ())]

    def declares(self, name: str, default: Any = None) -> Any:
        return getattr(self.cls, name, default)

    def implements(self, hook: str) -> bool:
        """Known from its class, so also while it is not running."""
        for name in dir(self.cls):
            options = getattr(getattr(self.cls, name, None), "bea_impl", None)
            if isinstance(options, dict) and (options.get("specname") or name) == hook:
                return True
        return False


@cache
def _own_requirements() -> dict[str, str]:
    """The lines of Bea's metadata that require one of her own packages, by that package's name."""
    lines = (line for line in metadata.requires("bea") or () if line.startswith("bea-"))
    return {re.split(r"[^\w.-]", line)[0]: line for line in lines}


@cache
def _builtin_packages() -> set[str]:
    return {"bea", *(name for name, line in _own_requirements().items() if "extra ==" not in line)}


def _is_builtin(point: metadata.EntryPoint) -> bool:
    """By its module, since reading each package's metadata would be slow."""
    return point.module.partition(".")[0].replace("_", "-") in _builtin_packages()


def discover(*, every: bool = False) -> list[Skill]:
    """In name order. BEA_PLUGINS narrows them down, unless `every` is set; built-ins always load."""
    chosen = None if every else os.environ.get("BEA_PLUGINS")
    wanted = None if chosen is None else {name.strip().casefold() for name in chosen.split(",")}
    points: dict[str, list[metadata.EntryPoint]] = {}
    for point in metadata.entry_points(group=GROUP):
        points.setdefault(point.name, []).append(point)
    return [
        _load(rivals)
        for name, rivals in sorted(points.items())
        if wanted is None or name.casefold() in wanted or _is_builtin(rivals[0])
    ]


def _load(rivals: Sequence[metadata.EntryPoint]) -> Skill:
    point = rivals[0]
    origin = point.dist.metadata if point.dist else {"Name": "", "Version": ""}
    skill = Skill(point.name, None, origin["Name"], origin["Version"])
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
