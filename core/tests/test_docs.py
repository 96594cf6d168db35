import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

from bea._contract import hookspecs

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")
HOOKS = [hook for hook in vars(hookspecs).values() if inspect.isfunction(hook) and hasattr(hook, "bea_spec")]


def test_the_guide_has_every_hook_with_its_arguments():
    table = GUIDE.partition("## Hooks")[2].partition("\n## ")[0]
    declared = [f"{hook.__name__}({', '.join(inspect.signature(hook).parameters)})" for hook in HOOKS]
    assert re.findall(r"(?m)^\| `(.+?)`", table) == declared


def test_the_guides_skill_passes_the_guides_test(tmp_path):
    examples = re.findall(r"(?s)```python\n(.*?)```", GUIDE)
    (tmp_path / "bea_dice.py").write_text(examples[0])
    (tmp_path / "test_dice.py").write_text(next(example for example in examples if "harness(" in example))
    command = [sys.executable, "-m", "pytest", "-q", "-o", "anyio_mode=auto"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_tutorials_skill_passes_its_tests_and_its_type_check(tmp_path):
    skill, test = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(encoding="utf-8"))
    subprocess.run([sys.executable, "-m", "bea", "plugins", "new", "kettle"], cwd=tmp_path, check=True)
    (tmp_path / "bea-kettle/src/bea_kettle/__init__.py").write_text(skill)
    (tmp_path / "bea-kettle/tests/test_kettle.py").write_text(test)
    for check in (["pytest", "-o", "pythonpath=src"], ["mypy", "--cache-dir", ROOT / ".mypy_cache"]):
        done = subprocess.run(
            [sys.executable, "-m", *check], cwd=tmp_path / "bea-kettle", capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout


def test_every_hook_is_implemented_in_a_test():
    tests = "".join(file.read_text(encoding="utf-8") for file in Path(__file__).parent.glob("test_*.py"))
    implemented = set(re.findall(r"@bea\.hookimpl\n(?: *@.*\n)* *(?:async )?def (\w+)", tests))
    assert {hook.__name__ for hook in HOOKS} - implemented == set()
