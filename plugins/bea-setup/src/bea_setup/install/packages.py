"""Installing and removing the packages of skills."""

import re
import tempfile
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

import bea
from bea_setup.install.installer import find_uv, install_command, run, uninstall_command
from bea_setup.install.origin import Origin, builtin_packages, installed_own_packages, own_packages


def installed_skills() -> dict[str, str]:
    """Return each skill's package, by the skill's name."""
    return {point.name: point.dist.name for point in metadata.entry_points(group="bea.plugins") if point.dist}


def install_packages(names: Sequence[str], *, editable: bool, place: str | None) -> list[str]:
    """Install Bea's own from where she came from, and others as the installer finds them. Return the new skills."""
    known = own_packages()
    own: set[str] = set()
    others = []
    for name in names:
        if _short(name) == "all":
            own.update(known.values())
        elif _short(name) in known:
            own.add(known[_short(name)])
        elif re.match(r"(?i)bea\b(?![-_.])", name):
            raise bea.ConfigError(f"{name} on the package index is another project. To upgrade her, run `bea update`.")
        else:
            others.append(name)
    before = installed_skills()
    if missing := own - installed_own_packages():
        run(install_command(*Origin.at(place).requirements(missing)), "It could not be installed.")
    if others:
        _install_others(others, editable=editable)
    return sorted(installed_skills().keys() - before.keys())


def _install_others(names: Sequence[str], *, editable: bool) -> None:
    # With her own version pinned, a plugin that wants another cannot pull the index's `bea` in.
    arguments = [_pinned("bea")]
    for name in names:
        arguments += ["--editable", name] if editable else [name]
    with tempfile.TemporaryDirectory() as folder:
        # She requires her built-in packages by their paths, which uv refuses to follow. Pinned, they stay as they are.
        if find_uv():
            overrides = Path(folder, "overrides.txt")
            overrides.write_text("\n".join(map(_pinned, builtin_packages())), encoding="utf-8")
            arguments += ["--overrides", overrides.as_uri()]  # uv would split a path at its spaces
        run(install_command(*arguments), "It could not be installed.")


def _pinned(package: str) -> str:
    return f"{package}=={metadata.version(package)}"


def uninstall_packages(names: Sequence[str]) -> list[str]:
    """Remove them by their own names or their skills', and return their own."""
    skills = installed_skills()
    known = {_short(package): package for package in skills.values()}
    known |= {_short(skill): package for skill, package in skills.items()}
    packages = set()
    for name in names:
        package = known.get(_short(name))
        if package is None or package in ("bea", *builtin_packages()):
            raise bea.ConfigError(f"{name} is no skill that can be removed. See `bea plugins list`.")
        packages.add(package)
    run(uninstall_command(*sorted(packages)), "It could not be removed.")
    return sorted(packages)


def _short(name: str) -> str:
    """Spell a package or a skill as an extra is spelt."""
    return name.lower().replace("_", "-").removeprefix("bea-")
