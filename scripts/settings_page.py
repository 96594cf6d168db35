"""Writes docs/settings.md from the settings' declarations. With --check, fails if it is out of date instead."""

import json
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from bea import SettingView
from bea._core.config.describe import describe
from bea._core.config.store import ConfigStore
from bea._core.home import Home
from bea._core.plugins.discovery import discover

PAGE = Path("docs/settings.md")
OPENING = """\
# Settings

`nox -s docs` writes this page from the code. [Configuration](config.md) says how to set a key. A skill's keys are
under `skills.<name>`. The last column has older keys, environment variables and flags that set the same thing.
"""


def page() -> str:
    skills = [skill for skill in discover(every=True) if not skill.builtin or skill.settings_class]
    with tempfile.TemporaryDirectory() as folder:
        views = describe(ConfigStore(Home(Path(folder)), skills, environment={}))
    lines = [OPENING]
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
    cells = (f"`{view.path.removeprefix(prefix)}`", default, view.help + f" One of {choices}." * bool(choices), others)
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    if "--check" not in sys.argv:
        PAGE.write_text(page(), encoding="utf-8", newline="\n")
    elif PAGE.read_text(encoding="utf-8") != page():
        sys.exit(f"{PAGE} is out of date. Run `nox -s docs`.")
