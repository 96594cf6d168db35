"""The moods that a spoken line can have."""

from typing import Literal, get_args

Mood = Literal["neutral", "happy", "sad", "angry", "surprised", "disgusted", "bored", "love"]
"""The feeling of a spoken line, which her face and voice show."""

MOODS: tuple[Mood, ...] = get_args(Mood)
"""Every mood."""

_BY_NAME: dict[str, Mood] = {mood: mood for mood in MOODS}
_BY_NAME |= {"normal": "neutral", "cry": "sad", "ew": "disgusted", "shock": "surprised"}  # ProjectBEA's


def mood_named(name: object) -> Mood:
    """The mood for a name or one of ProjectBEA's; neutral for anything else."""
    return _BY_NAME.get(str(name).strip().casefold(), "neutral")
