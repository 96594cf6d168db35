"""The parts of a long text that bear on a question."""

import math
import re
from collections import Counter

_PASSAGE = re.compile(r"\S[^\n]{0,700}(?:$|[.!?](?=\s)|[。！？])|\S[^\n]{0,700}", re.MULTILINE)
_SPACED_WORD = re.compile(r"[^\W\u0e00-\u0eff\u3040-\ud7af]+")
_UNSPACED_PAIR = re.compile(r"(?=([\u0e00-\u0eff\u3040-\ud7af]{2}))")
_STEM = 5
_FROM_HEADING = 0.5
GAP = " […] "


def best_passages(text: str, question: str, characters: int) -> str:
    """Return the best that fit, in the page's order. With no match, that is the page's beginning."""
    if len(text) <= characters:
        return text
    passages = _PASSAGE.findall(text)
    wanted = _terms(question)
    matches = [wanted & _terms(passage) for passage in passages]
    spread = Counter(term for match in matches for term in match)
    own = [sum(math.log(1 + len(passages) / spread[term]) for term in match) for match in matches]
    # A passage shares in the score of the one before it, which may be its heading.
    scores = [score + _FROM_HEADING * before for before, score in zip([0.0, *own], own, strict=False)]
    chosen = []
    for place in sorted(range(len(passages)), key=lambda place: -scores[place]):
        characters -= len(passages[place]) + len(GAP)
        if characters < 0:
            break
        chosen.append(place)
    following = {place + 1 for place in chosen} | {0}
    return "".join(("\n" if place in following else GAP) + passages[place] for place in sorted(chosen)).strip()


def _terms(text: str) -> set[str]:
    text = text.casefold()
    return {word[:_STEM] for word in _SPACED_WORD.findall(text)} | set(_UNSPACED_PAIR.findall(text))
