"""What the stage needs of a voice. Any skill may supply it, by the contract in the voice skill's page of the manual."""

from collections.abc import Sequence
from typing import Protocol, Self, runtime_checkable

import attrs

import bea


@runtime_checkable
class Voice(Protocol):
    """This is the part of `bea_voice.VoiceService` that the stage uses."""

    @property
    def audible(self) -> bool: ...


@attrs.frozen
class VoicedClause:
    """This is a `voice.clause` event: a clause starts to play at the time `at`."""

    text: str
    utterance: str
    mood: bea.Mood
    at: float
    seconds: float
    words: Sequence[tuple[float, int]]
    gestures: Sequence[str]
    has_sound: bool

    @classmethod
    def read(cls, event: bea.Event) -> Self:
        data = event.data
        return cls(
            text=event.text,
            utterance=data["utterance"],
            mood=bea.mood_named(data["mood"]),
            at=data["at"],
            seconds=data["seconds"],
            words=data["words"],
            gestures=data["gestures"],
            has_sound=any(data["levels"]),
        )


@attrs.frozen
class VoiceProgress:
    """This is a `voice.level` event, which has a level, or a `voice.end` event, which may be a cut."""

    utterance: str
    at: float
    level: float | None
    cut_off: bool

    @classmethod
    def read(cls, event: bea.Event) -> Self:
        data = event.data
        return cls(data["utterance"], data["at"], data.get("level"), data.get("cut_off", False))


def is_anyone_talking(event: bea.Event) -> bool:
    """Read a `voice.talking` event."""
    return bool(event.data["anyone"])
