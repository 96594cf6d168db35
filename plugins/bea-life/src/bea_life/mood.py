"""A mood that carries over from line to line, and fades."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import attrs

import bea

_PULL = 0.35  # how far one line moves her towards its mood
_FELT, _STRONG = 0.2, 0.6
_LINES_THAT_MATTER = 30
# With less, her model is a small one. It is slow to read the note, and talks about it instead of feeling it.
_LEAST_ROOM_TOKENS = 300
_WORDS = {"love": "affectionate"}


@attrs.frozen
class MoodSettings:
    """How long a mood lasts."""

    carries_over: bool = bea.setting(True, "Off, each line starts afresh.", alias="affect.enabled")
    half_life_minutes: float = bea.setting(
        25.0, "How soon a mood is half gone.", alias="affect.half_life_minutes", minimum=0.1
    )


class Mood:
    """Her mood carries over from one line to the next, and fades."""

    Settings = MoodSettings
    starts_on = True
    sandbox_safe = True

    def __init__(self, settings: MoodSettings, host: bea.Host) -> None:
        self._settings = settings
        self._host = host
        self._strengths: dict[str, float] = {}
        self._last_spoke = 0.0
        self._last_seq = 0

    @bea.hookimpl
    @asynccontextmanager
    async def lifecycle(self) -> AsyncIterator[None]:
        for line in await self._host.journal.read(types=["speech"], limit=_LINES_THAT_MATTER, newest=True):
            self.observe(line)
        yield

    @bea.hookimpl
    def observe(self, event: bea.Event) -> None:
        # What moved her in private must not show in public.
        if event.type != "speech" or event.audience != bea.PUBLIC or event.seq <= self._last_seq:
            return
        before = self._strengths_at(event.ts)
        self._strengths = {mood: strength * (1 - _PULL) for mood, strength in before.items()}
        self._strengths[event.mood] = self._strengths.get(event.mood, 0.0) + _PULL
        self._last_spoke = event.ts
        self._last_seq = event.seq

    @bea.hookimpl
    def briefing(self, turn: bea.Turn) -> str | None:
        if turn.briefing_tokens < _LEAST_ROOM_TOKENS:
            return None
        strengths = self._strengths_at(self._host.clock.now())
        strengths.pop("neutral", None)
        mood = max(strengths, key=strengths.__getitem__, default=None)
        if mood is None or strengths[mood] < _FELT or not self._settings.carries_over:
            return None
        degree = "very" if strengths[mood] >= _STRONG else "a little"
        return f"[HOW YOU FEEL] Still {degree} {_WORDS.get(mood, mood)} from before."

    def _strengths_at(self, moment: float) -> dict[str, float]:
        minutes = max(0.0, moment - self._last_spoke) / 60
        left = 0.5 ** (minutes / self._settings.half_life_minutes)
        return {mood: strength * left for mood, strength in self._strengths.items()}
