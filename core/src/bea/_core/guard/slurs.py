"""The slurs that are held back in public unless the owner says otherwise.

They are matched more narrowly than blocked terms, since no owner chose them: two words in a row do not make one.
"""

from functools import cache
from importlib import resources
from itertools import groupby

import regex

from bea._core.guard.terms import STAND_INS, spell_out

_LOOK_LATIN = str.maketrans("аеорсухіјѕԁԛɡαιορυ", "aeopcyxijsdqgaiopu")
_LETTER = r"\p{L}\p{N}"


def listed_slurs() -> list[str]:
    lines = resources.files(__package__).joinpath("slurs.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def has_slur(text: str) -> bool:
    return slur_pattern().search(_normal(text)) is not None


@cache
def slur_pattern() -> regex.Pattern[str]:
    forms = [form(_normal(slur)) for slur in listed_slurs() for form in (_written_whole, _spelt_out)]
    return regex.compile(f"(?<![{_LETTER}])(?:{'|'.join(forms)})(?![{_LETTER}])")


def _normal(text: str) -> str:
    return spell_out(text).translate(_LOOK_LATIN)


def _written_whole(slur: str) -> str:
    runs = []
    for letter, run in groupby(slur):
        count = len(list(run))
        if letter == " ":
            runs.append("[ _-]?")
        elif count == 1:  # stretching takes three in a row, as a doubled letter may make another word
            runs.append(f"{_like(letter)}(?:{_like(letter)}{{2,40}})?")
        else:
            runs.append(f"{_like(letter)}{{{count},40}}")
    return "".join(runs)


def _spelt_out(slur: str) -> str:
    return f"[^{_LETTER}]{{1,3}}".join(_like(letter) for letter in slur if letter != " ")


def _like(letter: str) -> str:
    return f"[{regex.escape(letter + STAND_INS.get(letter, ''))}]"
