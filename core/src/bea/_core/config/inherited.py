"""The keys, variables and flags of ProjectBEA and papercup, and what became of each."""

import csv
from functools import cache
from importlib import resources

from attrs import frozen


@frozen
class Inherited:
    name: str
    origin: str
    fate: str
    """honoured, mapped or retired; or pending, while its package is not written."""
    package: str
    """The package whose settings take it."""
    detail: str
    """For mapped, the setting. For retired, the reason."""
    secret_variable: str
    """Where a secret belongs in .env, so that it leaves config.json even when its package is not installed."""


@cache
def inherited() -> tuple[Inherited, ...]:
    table = resources.files(__package__).joinpath("inherited.csv").read_text(encoding="utf-8")
    return tuple(Inherited(**row) for row in csv.DictReader(table.splitlines(), restval=""))
