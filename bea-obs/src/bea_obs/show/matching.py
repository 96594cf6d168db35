"""Finding, among the names that an avatar has, the nearest to one that she gave."""

import functools
import math
import operator
import re
from collections.abc import Sequence

from rapidfuzz import fuzz

import bea

# Words that riggers and language models use for the same thing, the likeliest first.
_SYNONYMS = [
    family.split()
    for family in (
        "happy joy smile fun laugh grin cheerful glad giggle 笑顔 笑 喜",
        "sad sorrow cry tears sob upset gloomy 泣 悲 涙",
        "angry anger mad rage annoyed pout glare furious 怒",
        "surprised surprise shock shocked gasp wow startled 驚 びっくり",
        "disgusted disgust ew gross yuck cringe 嫌",
        "bored sleepy tired yawn unimpressed sigh ジト目",
        "love heart blush adore shy flustered ハート 照",
        "nod agree yes",
        "shake no disagree refuse",
        "wave hello hi greet greeting goodbye bye",
        "bow thank thanks curtsy",
        "shrug dunno whatever",
        "cheer celebrate hooray jump bounce excited",
        "tilt curious confused puzzled think ponder",
    )
]
# Where the avatar has nothing of a mood's own.
_STAND_INS = {"love": ("relaxed", "happy"), "bored": ("relaxed",), "disgusted": ("angry",)}
# Embedding models differ in how alike they find any two words, so a match must beat these instead of a fixed score.
_UNRELATED = ("kitchen table", "last Tuesday", "tax form", "gravel", "something", "a word")
_MARGIN = 0.08
_BATCH = 64
_MOST_NAMES = 256
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")


def by_words(wanted: str, names: Sequence[str]) -> str | None:
    """The name that is spelt like it, or else one that means the same."""
    if same := [name for name in names if name.casefold() == wanted.strip().casefold()]:
        return same[0]
    words = _words(wanted)
    synonyms = [word for family in _SYNONYMS if _has_any(family, words) for word in family]
    for sought in (words, *([word] for word in synonyms)):
        if found := [name for name in names if _has_any(_words(name), sought)]:
            return max(found, key=lambda name: fuzz.token_sort_ratio(" ".join(_words(name)), " ".join(sought)))
    return None


def faces(expressions: Sequence[str]) -> dict[str, str]:
    """For each mood but the neutral one, the expression that shows it."""
    found: dict[str, str] = {}
    for mood in bea.MOODS[1:]:
        choices = (by_words(word, expressions) for word in (mood, *_STAND_INS.get(mood, ())))
        if choice := next(filter(None, choices), None):
            found[mood] = choice
    return found


class NameMatcher:
    """This matches by words first, and then by meaning if some skill has an embedder loaded."""

    def __init__(self, host: bea.Host) -> None:
        self._host = host

    async def nearest(self, wanted: str, names: Sequence[str]) -> str | None:
        found = by_words(wanted, names)
        if found or not names:
            return found
        names = names[:_MOST_NAMES]
        texts = [" ".join(_words(name)) or name for name in (wanted, *_UNRELATED, *names)]
        vectors: list[list[float]] = []
        for first in range(0, len(texts), _BATCH):
            answers = await self._host.call("embed_texts", texts=texts[first : first + _BATCH])
            if not answers:
                return None
            vectors += next(iter(answers.values()))
        likeness = [math.fsum(map(operator.mul, vectors[0], vector)) for vector in vectors[1:]]
        best, name = max(zip(likeness[len(_UNRELATED) :], names, strict=True))
        return name if best > max(likeness[: len(_UNRELATED)]) + _MARGIN else None


@functools.lru_cache(maxsize=2048)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _WORD.findall(name))


def _has_any(words: Sequence[str], sought: Sequence[str]) -> bool:
    return any(word in _forms(one) or one in _forms(word) or _within(one, word) for one in sought for word in words)


def _within(part: str, word: str) -> bool:
    """Chinese and Japanese put no spaces between words."""
    return not part.isascii() and part in word


@functools.lru_cache(maxsize=2048)
def _forms(word: str) -> frozenset[str]:
    """Enough to take wave, waves and waving, or nod and nodding, for one word."""
    stems = (word.removesuffix("e"), word + word[-1])
    changed = (stem + ending for stem in stems for ending in ("es", "ed", "ing"))
    return frozenset([word, f"{word}s", f"{word}ing", *changed])
