"""`bea plugins install`, `uninstall` and `new`."""

import keyword
import re
from importlib import metadata, resources
from pathlib import Path
from string import Template

import click

from bea._cli.install.installer import installer, run
from bea._cli.install.origin import Origin, extras, installed_extras
from bea._contract.errors import BeaError, ConfigError
from bea._core.config.discovery import GROUP
from bea._core.host.commands import Launch

_FILES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "skill.py": "src/$module/__init__.py",
    "py.typed": "src/$module/py.typed",
    "test_skill.py": "tests/test_$name.py",
    "workflow.yml": ".github/workflows/test.yml",
}


@click.command()
@click.argument("packages", nargs=-1, required=True)
@click.option("-e", "--editable", is_flag=True, help="Use a folder in place, while you work on it.")
@click.option("--from", "place", help="Where Bea's own packages are, if not where she came from.")
def install(packages: tuple[str, ...], editable: bool, place: str | None) -> None:
    """Install skills into her environment: her own by name, others by package, folder or URL."""
    named = {package: package.lower().replace("_", "-").removeprefix("bea-") for package in packages}
    own = extras() if "all" in named.values() else extras().intersection(named.values())
    others = [package for package, name in named.items() if name not in {*own, "all"}]
    if strangers := [package for package in others if re.match(r"(?i)bea\b(?![-_.])", package)]:
        raise ConfigError(f"{strangers[0]} on the package index is another project. To upgrade her, run `bea update`.")
    before = _skills()
    if missing := own - installed_extras():
        origin = Origin(place) if place else Origin.of_this_bea()
        run(installer("install", *origin.requirements(missing)), "It could not be installed.")
    if others:
        words = [word for package in others for word in ["--editable"] * editable + [package]]
        # With her own version pinned, a plugin that wants another cannot pull the index's `bea` in.
        run(installer("install", f"bea=={metadata.version('bea')}", *words), "It could not be installed.")
    new = " ".join(sorted(_skills() - before))
    click.echo(f"Installed. Restart her, and switch it on: bea plugins enable {new}" if new else "No skill is new.")


@click.command()
@click.argument("names", nargs=-1, required=True)
@click.pass_obj
def uninstall(launch: Launch, names: tuple[str, ...]) -> None:
    """Remove the packages of these skills. Their settings and data stay."""
    packages = {key.casefold(): skill.package for skill in launch.skills for key in (skill.name, skill.package)}
    for name in names:
        if packages.get(name.casefold(), "bea") == "bea":
            raise ConfigError(f"{name} is no skill that can be removed. See `bea plugins list`.")
    chosen = sorted({packages[name.casefold()] for name in names})
    run(installer("uninstall", *chosen), "It could not be removed.")
    click.echo(f"Removed {', '.join(chosen)}. Restart her if she is running.")


@click.command()
@click.argument("name")
@click.pass_obj
def new(launch: Launch, name: str) -> None:
    """Write a package for a new skill, in the folder bea-NAME."""
    name = name.lower().replace("-", "_").removeprefix("bea_")
    if not re.fullmatch(r"[a-z](?:_?[a-z0-9]){0,30}", name) or keyword.iskeyword(name.title()):
        raise click.UsageError("NAME must be a word of letters, digits and single underscores, such as weather.")
    if name in {*extras(), *(skill.name for skill in launch.skills)}:
        raise ConfigError(f"The name {name} is taken by a skill of hers. Choose another.")
    folder = Path(f"bea-{name.replace('_', '-')}")
    words = {"name": name, "module": f"bea_{name}", "package": folder.name, "title": name.title().replace("_", "")}
    try:
        folder.mkdir()
        for source, target in _FILES.items():
            text = resources.files(__package__).joinpath("template", f"{source}.txt").read_text(encoding="utf-8")
            (path := folder / Template(target).substitute(words)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(Template(text).substitute(words), encoding="utf-8")
    except OSError as error:
        raise BeaError(f"Cannot write {folder}: {error.strerror}.") from None
    click.echo(f"Wrote {folder}. Next:\n  bea plugins install -e ./{folder}\n  bea plugins enable {name}")


def _skills() -> set[str]:
    return set(metadata.entry_points(group=GROUP).names)


COMMANDS = [install, uninstall, new]
