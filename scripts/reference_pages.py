"""Writes the manual's reference pages from the code. With --check, fails if one is out of date instead."""

import inspect
import json
import sys
import tempfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import click
from api_page import api_page

from bea import SettingView
from bea._cli.main import build
from bea._contract import hookspecs
from bea._core.config.describe import describe
from bea._core.config.discovery import discover
from bea._core.config.home import Home
from bea._core.config.store import ConfigStore

SETTINGS = """\
# Settings

`nox -s docs` writes this page from the code. [Configuration](config.md) says how to set a key. A skill's keys are
under `skills.<name>`. The last column has older keys, environment variables and flags that set the same thing.
"""
REFERENCE = """\
# Every command and hook

`nox -s docs` writes this page from the code. [Commands](commands.md) and [Writing a skill](plugins.md) explain them.
"""


def settings_page() -> str:
    skills = [skill for skill in discover(every=True) if not skill.builtin or skill.settings_class]
    with tempfile.TemporaryDirectory() as folder:
        views = describe(ConfigStore(Home(Path(folder)), skills, environment={}))
    lines = [SETTINGS]
    for skill, own in groupby(views, skill_of):
        lines += [f"## {skill or 'Core'}\n", "| Key | Default | Meaning | Also |", "|---|---|---|---|"]
        lines += [*(row(view, f"skills.{skill}.") for view in own), ""]
    return "\n".join(lines)


def skill_of(view: SettingView) -> str:
    return view.path.split(".")[1] if view.path.startswith("skills.") else ""


def row(view: SettingView, prefix: str) -> str:
    default = "secret" if view.secret else f"`{json.dumps(view.default, ensure_ascii=False)}`"
    choices = ", ".join(f"`{choice}`" for choice in view.schema.get("enum", ()))
    others = ", ".join(f"`{name}`" for name in (*view.aliases, *view.variables, view.flag) if name)
    meaning = f"{view.help} One of {choices}." if choices else view.help
    return table_row(f"`{view.path.removeprefix(prefix)}`", default, meaning, others)


def reference_page() -> str:
    skills = discover(every=True)
    lines = [
        REFERENCE,
        "## Commands\n",
        "| Command | Does | Options |",
        "|---|---|---|",
        *commands(build(skills), "bea"),
    ]
    lines += ["\n## Hooks\n", "| Hook | Of | Does |", "|---|---|---|"]
    for owner, specs in [("the core", hookspecs), *((skill.name, skill.declares("hookspecs")) for skill in skills)]:
        for name, hook in inspect.getmembers(specs, lambda member: hasattr(member, "bea_spec")):
            arguments = ", ".join(each for each in inspect.signature(hook).parameters if each != "self")
            lines.append(table_row(f"`{name}({arguments})`", owner, inspect.getdoc(hook) or ""))
    return "\n".join([*lines, ""])


def commands(command: click.Command, path: str) -> Iterator[str]:
    if not isinstance(command, click.Group) or command.invoke_without_command:
        arguments = [each.human_readable_name for each in command.params if isinstance(each, click.Argument)]
        options = (f"`{each.opts[-1]}` {each.help or ''}" for each in command.params if isinstance(each, click.Option))
        yield table_row(f"`{' '.join([path, *arguments])}`", command.help or "", "<br>".join(options))
    for name, below in sorted(getattr(command, "commands", {}).items()):
        yield from commands(below, f"{path} {name}")


def table_row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    pages = {"settings.md": settings_page(), "reference.md": reference_page(), "api.md": api_page()}
    for name, text in pages.items():
        page = Path("docs", name)
        if "--check" not in sys.argv:
            page.write_text(text, encoding="utf-8", newline="\n")
        elif page.read_text(encoding="utf-8") != text:
            sys.exit(f"{page} is out of date. Run `nox -s docs`.")
