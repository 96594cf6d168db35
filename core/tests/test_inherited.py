"""The table of ProjectBEA's and papercup's keys, variables and flags must tell the truth."""

import json

import pytest

from bea._contract.schema import plain
from bea._core.config.discovery import discover
from bea._core.config.document import assign
from bea._core.config.home import Home
from bea._core.config.inherited import inherited
from bea._core.config.load import all_settings
from bea._core.config.store import ConfigStore

SKILLS = discover(every=True)
SETTINGS = all_settings(SKILLS)
DECLARED = {name for s in SETTINGS for name in (*s.keys, *s.variables, s.declared.flag)} | {
    s.declares("front") for s in SKILLS
}


def test_each_name_has_one_row():
    assert len({row.name for row in inherited()}) == len(inherited())


@pytest.mark.parametrize("package", sorted({row.package for row in inherited()}))
def test_the_rows_of_a_package_are_true(package):
    installed = package in {skill.package for skill in SKILLS}

    def is_true(row):
        return {
            "honoured": row.name in DECLARED,
            "mapped": any(word.strip(".,;`") in DECLARED for word in row.detail.split()),
            "retired": len(row.detail) > 15 and row.name not in DECLARED,
            "pending": not installed,
        }[row.fate]

    assert [row.name for row in inherited() if row.package == package and not is_true(row)] == []


def test_a_config_with_every_inherited_key_loads_without_a_warning(tmp_path):
    defaults = {key: plain(setting.default) for setting in SETTINGS for key in setting.keys}
    document = {}
    for row in inherited():
        if row.name.islower() and not row.name.startswith("--"):
            assign(document, row.name, defaults.get(row.name, 1))
    (tmp_path / "config.json").write_text(json.dumps(document))
    assert ConfigStore(Home(tmp_path), SKILLS, environment={}).current.warnings == ()
