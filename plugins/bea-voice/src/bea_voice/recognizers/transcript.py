"""What a recognizer makes of some speech."""

from collections.abc import Sequence
from typing import Protocol

import attrs

from bea_voice.audio import Samples


@attrs.frozen
class Transcript:
    """The words, with whatever else the recognizer can tell of them.

    Attributes:
        doubt: the mean surprise at its own words, from 0 up.
        unsure_words: those that it may well have misheard.
        marks_endings: a finished sentence ends with a stop. Moonshine may put a comma there, or nothing.
    """

    text: str = ""
    doubt: float = 0.0
    unsure_words: frozenset[str] = frozenset()
    marks_endings: bool = True


class Recognizer(Protocol):
    """A model or a service that turns speech into text."""

    async def load(self) -> None: ...

    async def transcribe(self, samples: Samples, language: str, names: Sequence[str]) -> Transcript:
        """`language` is "" if it is not known. `names` are likely to be said."""


def as_a_prompt(names: Sequence[str]) -> str:
    """Whisper copies its prompt's style, so without the full stop it would leave out its own."""
    return f"{', '.join(names)}." if names else ""
