"""Finding blocked terms, however they are dressed up, but not inside innocent words."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

import regex

from bea._contract.text import UNSPACED, fold

# Digits and signs as people use them, and Cyrillic and Greek letters that look Latin only as capitals.
STAND_INS = {
    "a": "4@", "b": "8вβ", "e": "3€ε", "g": "9", "h": "нη", "i": "1!|", "k": "кκ", "l": "1|", "m": "мμ",
    "n": "ν", "o": "0", "s": "5$", "t": "7тτ", "x": "χ", "z": "ζ",
}  # fmt: skip
_LETTER = r"\p{L}\p{N}"
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_NUMBER = regex.compile(r"[$€]?[\d\s.,:/-]+!?")  # "455" is innocent, though "a55" is not
# An apostrophe inside a word is no disguise: "he'll" is innocent.
_GAP = rf"(?:(?!(?<=\p{{L}})['’](?:ll|s|d|t|m|re|ve)(?![{_LETTER}]))[^{_LETTER}]){{0,8}}"
_SEPARATOR = regex.compile(r"(?<!\d),|,(?!\d)|[，、\n]")  # "1,000" is one term


def spell_out(text: str) -> str:
    """Folded, with each Korean syllable as its letters, since people also type those apart."""
    return unicodedata.normalize("NFD", fold(text))


class Terms:
    """The owner's blocked terms, as one pattern."""

    def __init__(self, terms: Sequence[str]) -> None:
        terms = [term.strip() for line in terms for term in _SEPARATOR.split(line)]
        self._numbers = {term for term in terms if _NUMBER.fullmatch(term)}
        patterns = [pattern for pattern in map(_pattern, terms) if pattern]
        self._pattern = regex.compile("|".join(patterns)) if patterns else None

    def __bool__(self) -> bool:
        return self._pattern is not None

    def found_in(self, text: str) -> bool:
        if self._pattern is None:
            return False
        matches = self._pattern.finditer(spell_out(text), overlapped=True)
        return any(match[0] in self._numbers or not _NUMBER.fullmatch(match[0]) for match in matches)

    def open_tail(self, text: str) -> int:
        """How many of the last characters could be the beginning of a term."""
        if self._pattern is None:
            return 0
        folded = spell_out(text)
        matches = self._pattern.finditer(folded, partial=True, overlapped=True)
        length = next((len(folded) - match.start() for match in matches if match.partial), 0)
        tail = 0
        while length > 0 and tail < len(text):
            tail += 1
            length -= len(spell_out(text[-tail]))
        return tail


def _pattern(term: str) -> str:
    letters = regex.findall(f"[{_LETTER}\\p{{M}}]", spell_out(term))
    if not letters:  # an emoji, say
        return regex.escape(spell_out(term).strip())
    runs = []
    for letter, run in groupby(letters):
        like = _lookalikes(letter)
        as_written = [like for _ in run]
        # Stretching takes three in a row: "gooood" is "god" in disguise, "good" is another word.
        fewest_more = 2 if len(as_written) == 1 else 1
        runs.append(_GAP.join(as_written) + f"(?:{like}{{{fewest_more},40}})?")
    word_start = "" if _UNSPACED.match(letters[0]) else f"(?<![{_LETTER}])"
    word_end = "" if _UNSPACED.match(letters[-1]) else f"(?![{_LETTER}])"
    return word_start + _GAP.join(runs) + word_end


@lru_cache(maxsize=4096)
def _lookalikes(letter: str) -> str:
    from confusable_homoglyphs import confusables  # loads a megabyte of tables, which most owners never need

    found = confusables.is_confusable(letter, greedy=True) or ()
    shapes = {spell_out(glyph["c"]) for entry in found for glyph in entry["homoglyphs"]}
    foreign = {shape for shape in shapes if len(shape) == 1 and not shape.isascii()}
    # Latin letters can also stand in for those of a Cyrillic or Greek term.
    latin = {shape for shape in shapes if len(shape) == 1 and shape.isalpha() and not letter.isascii()}
    return "[" + "".join(map(regex.escape, sorted({letter, *foreign, *latin, *STAND_INS.get(letter, "")}))) + "]"
