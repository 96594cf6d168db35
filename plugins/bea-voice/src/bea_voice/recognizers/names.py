"""Mending the names in an English transcript: "Be what time is it?" is said to Bea."""

from collections.abc import Collection, Sequence

import regex
from rapidfuzz import fuzz

_WORD = regex.compile(r"[\p{Latin}']+")
_SPELLINGS = (
    (r"^([bcdgptvz])$", r"\1e"),  # a letter's name
    (r"ea|ee|ie$|ey$", "e"),
    (r"(?<=.)y(?=.)", "i"),
    (r"ph", "f"),
    (r"ck|c(?![eih])", "k"),
    (r"(?<=[aeiou])h$", ""),
    (r"(.)\1", r"\1"),
)
_GREETING = regex.compile(r"(?i)(?:,|\b(?:hey|hi|hello|okay|ok|thanks|thank you)) $")
# After a name that opens a sentence. None of them would follow the same sound as a verb, as in "Be quiet".
_OPENERS = frozenset(
    """
    what what's who who's where where's when why how how's which is are am was were do does did can could will would
    should have has i i'm we you it's let's please tell say give show play stop look read write remind help
    """.split()
)
_ALIKE_PER_CENT = 60
_SHORTEST_TO_GUESS = 4


def with_names_mended(text: str, names: Sequence[str], unsure_words: Collection[str]) -> str:
    """A word that sounds the same as a name becomes it where someone is being spoken to.

    One that only sounds alike does so if the recognizer took it for a name, and was unsure of it.
    """
    by_sound = {_sound_of(word): word for name in reversed(names) for word in _WORD.findall(name)[:1]}

    def mended(found: regex.Match[str]) -> str:
        word, sound = found[0], _sound_of(found[0])
        before, after = text[: found.start()], text[found.end() :]
        if sound in by_sound:
            return by_sound[sound] if _is_spoken_to(before, after) else word
        if word in unsure_words and word.istitle() and not _opens_a_sentence(before):
            return _most_alike(sound, by_sound) or word
        return word

    return _WORD.sub(mended, text)


def _sound_of(word: str) -> str:
    word = word.casefold()
    for spelling, sound in _SPELLINGS:
        word = regex.sub(spelling, sound, word)
    return word


def _opens_a_sentence(before: str) -> bool:
    return before.rstrip()[-1:] in ("", ".", "?", "!")


def _is_spoken_to(before: str, after: str) -> bool:
    following = _WORD.match(after.lstrip())
    is_set_off = following is None or following[0].casefold() in _OPENERS
    return is_set_off and (_opens_a_sentence(before) or _GREETING.search(before) is not None)


def _most_alike(sound: str, by_sound: dict[str, str]) -> str | None:
    candidates = [each for each in by_sound if len(each) >= _SHORTEST_TO_GUESS and each[0] == sound[0]]
    best = max(candidates, key=lambda each: fuzz.ratio(each, sound), default=None)
    return by_sound[best] if best and fuzz.ratio(best, sound) >= _ALIKE_PER_CENT else None
