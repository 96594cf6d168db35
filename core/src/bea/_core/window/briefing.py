"""The end of a request: what is true for this step only. It is never replayed."""

from collections.abc import Mapping, Sequence

import attrs

from bea._contract.events import Event
from bea._contract.text import label, quote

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
        sections = [f"[RIGHT NOW] {self.now}", self.places, *self.notes]
        return "\n\n".join(section for section in sections if section)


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
