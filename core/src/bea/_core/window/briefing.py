"""The end of a request: what is true for this step only. Later requests do not repeat it."""

from collections.abc import Mapping, Sequence
from datetime import datetime

import attrs

from bea._contract.events import Event
from bea._contract.text import clip, label, quote

_HEADING = "[RIGHT NOW] "
_GAP = "\n\n"
_MAX_PLACES = 12
_MAX_PLACE_CHARACTERS = 100


@attrs.frozen
class Briefing:
    """Where and when she is, and what the skills tell her.

    Attributes:
        now: the local time, in words.
        places: how each conversation of the turn is reached.
        notes: the director's note and what the skills tell, the most needed first.
    """

    now: str = ""
    places: str = ""
    notes: tuple[str, ...] = ()

    def text(self) -> str:
        if not self.now:  # a request that only warms the model is for no moment
            return ""
        return _GAP.join(self._sections)

    @property
    def lengths(self) -> list[int]:
        """Of the sections of its text, so that it can be stored as that text and taken apart again."""
        return [len(self.now), len(self.places), *map(len, self.notes)]

    @classmethod
    def from_text(cls, text: str, lengths: Sequence[int]) -> "Briefing":
        """If the text was cut short, the last section that it reaches takes the rest."""
        rest = text.removeprefix(_HEADING)
        sections = []
        for length in lengths:
            is_whole = rest[length:].startswith(_GAP) or not length
            sections.append(rest[:length] if is_whole else rest)
            rest = rest[length:].removeprefix(_GAP) if is_whole else ""
        now, places, *notes = sections
        return cls(now, places, tuple(note for note in notes if note))

    def clipped(self, tokens: int) -> "Briefing":
        return Briefing.from_text(clip(self.text(), tokens), self.lengths)

    @property
    def _sections(self) -> list[str]:
        return [section for section in (_HEADING + self.now, self.places, *self.notes) if section]


def time_in_words(local: datetime) -> str:
    return f"{local:%A %d %B %Y, %H:%M %Z}"


def describe_places(lines: Sequence[Event], answer_by: Mapping[str, str]) -> str:
    """Each conversation of the turn, whether it is private, and the tool that reaches it."""
    first_lines = {line.conversation: line for line in reversed(lines)}
    places = []
    for conversation, tool in list(answer_by.items())[:_MAX_PLACES]:
        line = first_lines[conversation]
        name = f" {quote(line.place[:_MAX_PLACE_CHARACTERS])}" if line.place else ""
        privacy = "private, keep it there" if line.audience == conversation else "public"
        places.append(f"{label(conversation)}{name}: {privacy}; answer with {tool}")
    return "\n".join(["[WHERE YOU ARE]", *places]) if places else ""
