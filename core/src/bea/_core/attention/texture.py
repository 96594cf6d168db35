"""What lines become when there are too many to read: a count, and the words that several people used."""

import re
from collections import Counter

from bea._contract.events import Event
from bea._contract.text import quote

_MAX_AUTHORS = 10_000
_MAX_WORDS = 2000
_WORD = re.compile(r"\w{3,24}")
_DULL = frozenset(
    "the and you for that this with are was have not but what its just like she her his they can all how".split()
)


class Texture:
    """The lines of one audience that a frame has no room for."""

    def __init__(self) -> None:
        self.count = 0
        self._authors: set[str] = set()
        self._words: Counter[str] = Counter()
        self._last_user: dict[str, str] = {}

    def add(self, line: Event) -> None:
        self.count += 1
        author = line.author.key if line.author else ""
        if author and len(self._authors) < _MAX_AUTHORS:
            self._authors.add(author)
        # A word counts again only from another mouth: one person can neither plant it nor be quoted by it.
        for word in _WORD.findall(line.text[:200].lower()):
            if word not in _DULL and self._last_user.get(word) != author:
                self._last_user[word] = author
                self._words[word] += 1
        if len(self._words) > _MAX_WORDS:
            self._words = Counter(dict(self._words.most_common(_MAX_WORDS // 4)))
            self._last_user = {word: self._last_user[word] for word in self._words}

    def describe(self) -> str:
        """Such as `212 more from 87 people; mostly: "pog"`."""
        text = f"{self.count} more"
        people = len(self._authors)
        if people == 1:
            text += " from 1 person"
        elif people == _MAX_AUTHORS:
            text += f" from {people}+ people"
        elif people:
            text += f" from {people} people"
        common = [quote(word) for word, uses in self._words.most_common(8) if uses > 1]
        if common:
            text += f"; mostly: {', '.join(common)}"
        return text
