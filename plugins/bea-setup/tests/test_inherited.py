"""The table of ProjectBEA's and papercup's keys, variables and flags must tell the truth."""

import json
from types import SimpleNamespace

import pytest

from bea._contract.schema import plain
from bea._core.config.discovery import discover
from bea._core.config.document import assign
from bea._core.config.home import Home
from bea._core.config.load import all_settings
from bea._core.config.store import ConfigStore
from bea_setup.inherited import table

ROWS = [SimpleNamespace(**row) for row in table()]
SKILLS = discover(every=True)
SETTINGS = all_settings(SKILLS)
DECLARED = {name for s in SETTINGS for name in (*s.keys, *s.variables, s.declared.flag)} | {
    s.declares("front") for s in SKILLS
}


def test_each_name_has_one_row():
    assert len({row.name for row in ROWS}) == len(ROWS)


@pytest.mark.parametrize("package", sorted({row.package for row in ROWS}))
def test_the_rows_of_a_package_are_true(package):
    def is_true(row):
        return {
            "honoured": row.name in DECLARED,
            "mapped": any(word.strip(".,;`") in DECLARED for word in row.detail.split()),
            "retired": len(row.detail) > 15 and row.name not in DECLARED,
        }[row.fate]

    assert [row.name for row in ROWS if row.package == package and not is_true(row)] == []


@pytest.mark.parametrize("skills", [SKILLS, [skill for skill in SKILLS if skill.builtin]], ids=["all", "plain"])
def test_a_config_with_every_inherited_key_loads_without_a_warning(tmp_path, skills):
    defaults = {key: plain(setting.default) for setting in SETTINGS for key in setting.keys}
    document = {}
    for row in ROWS:
        if row.name.islower() and not row.name.startswith("--"):
            assign(document, row.name, defaults.get(row.name, 1))
    (tmp_path / "config.json").write_text(json.dumps(document))
    assert ConfigStore(Home(tmp_path), skills, environment={}).current.warnings == ()
