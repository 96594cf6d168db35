"""The keys, variables and flags of ProjectBEA and papercup, and what became of each.

The table is in this package because it is always installed: a token must leave config.json, and a key must not count
as a typo, even while the skill that owns it is absent.
"""

import csv
from functools import cache
from importlib import resources

import bea


def table() -> list[dict[str, str]]:
    """A row's `fate` is honoured, mapped or retired. Its `detail` is the setting that it maps to, or the reason."""
    text = resources.files(__package__).joinpath("inherited.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines(), restval=""))


@cache
def inherited_settings() -> list[bea.InheritedSetting]:
    return [
        bea.InheritedSetting(
            name=row["name"],
            package=row["package"],
            retired_because=row["detail"] if row["fate"] == "retired" else "",
            secret_variable=row["secret_variable"],
        )
        for row in table()
    ]
