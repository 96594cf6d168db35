"""Telling a person's name from a word that is spelt the same.

Anyone can call themselves Will, "you" or Berlin. So a name counts only where it is written as a name, and the
callers ask besides where the text came from.
"""

from functools import lru_cache

import attrs
import regex

from bea._contract.text import UNSPACED

_LETTER = rf"[\w--[{UNSPACED}]]"
_WORD = regex.compile(rf"[{UNSPACED}]{{2}}|{_LETTER}+", regex.V1)
_INSIDE_SENTENCE = regex.compile(r"[\w,;&] $")
_TELLING_LETTERS = 5

# Other words, and other languages' words, are known to be ordinary from their use before the person came.
_ORDINARY = frozenset(
    """a about after again all also always an and another any anyone anything are art as at be because been before
    being best bill both but by can chase come could dawn day did do does doing drew even ever every everyone everything
    faith for frank from get go going good grace grant great guy had happy has have he hello her here hey hi him his
    hope how i if in is it its joy just know let like little love make mark max may maybe me might miss more much must
    my never new nice no nobody not nothing now of oh ok okay on one only or other our out pat people please really rich
    right rob rose see she should so some someone something sorry still sue sure thank thanks that the their them then
    there these they thing things think this those time to today too up us very want was we well were what when where
    which while who why will with would yeah yes you your""".split()
)


@attrs.frozen
class Name:
    """What one of the forgotten people was called.

    Attributes:
        since: the seq of the first line under this name. Nothing before it can be about them by this name.
        is_also_word: it was in use before they came.
        is_shared: it was in use as a name before they came, or someone else goes by it.
    """

    text: str
    since: int = 0
    is_also_word: bool = False
    is_shared: bool = False

    @property
    def is_ordinary(self) -> bool:
        return self.is_also_word or all(word in _ORDINARY for word in self.text.casefold().split())

    def occurs_in(self, text: str) -> bool:
        """As a whole word, in any sense."""
        return bool(self._places_in(text))

    def is_written_as_name_in(self, text: str) -> bool:
        return any(self._looks_like_name(text, start, end) for start, end in self._places_in(text))

    def may_be_meant_in(self, text: str) -> bool:
        """For a text that is known to answer them, among others. There, small letters will do."""
        return self.is_written_as_name_in(text) if self.is_ordinary else self.occurs_in(text)

    def _places_in(self, text: str) -> list[tuple[int, int]]:
        if self.text.casefold() not in text.casefold():  # a busy chat has too many names to compile a pattern for each
            return []
        return [found.span() for found in _pattern(self.text).finditer(text)]

    def _looks_like_name(self, text: str, start: int, end: int) -> bool:
        before = text[max(0, start - 2) : start]
        written = text[start:end]
        after = text[end : end + 1]
        if before.endswith("@") or (before.endswith('"') and after == '"' and written == self.text):
            return True
        if len(written) < 2:
            return False
        if not self.is_ordinary:
            return not (written.islower() and written.replace(" ", "").isalpha())
        # At the start of a sentence every word has a capital, so there it must be a call: "Will, look."
        return written.istitle() and (after == "," or _INSIDE_SENTENCE.search(before) is not None)


def telling_words(text: str) -> set[str]:
    """Those by which one text can be seen to repeat another."""
    words = set(_WORD.findall(text.casefold())) - _ORDINARY
    return {word for word in words if len(word) >= _TELLING_LETTERS or not (word.isascii() and word.isalpha())}


@lru_cache(maxsize=1024)
def _pattern(name: str) -> regex.Pattern[str]:
    return regex.compile(rf"(?<!{_LETTER}){regex.escape(name)}(?!{_LETTER})", regex.V1 | regex.IGNORECASE)
