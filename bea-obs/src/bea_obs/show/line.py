"""One spoken line on stage, as a function of time."""

import math
from collections import deque
from collections.abc import Sequence

import bea
from bea_obs.settings import Settings
from bea_obs.show.captions import Captions, spoken, typed

_LEVEL_LASTS_SECONDS = 0.12
_SHUT_BELOW, _WIDE_ABOVE = 0.35, 0.85  # the voice's levels for -36 and -16 dB
_LEVELS_KEPT = 500  # more than any output's latency holds
_SHORTEST_MIME_SECONDS = 0.4
_SYLLABLES_A_SECOND = 4.5


class Line:
    """A line is either voiced, so that sound sets its pace, or mimed from the text alone."""

    def __init__(self, id: str, mood: bea.Mood, start: float, settings: Settings, *, voiced: bool) -> None:
        self.id = id
        self.mood = mood
        self.start = start
        self.voiced = voiced
        self.captions = Captions(settings)
        self._settings = settings
        self._levels: deque[tuple[float, float]] = deque(maxlen=_LEVELS_KEPT)
        self._mimed_until = start
        self._voiced_until = start
        self._cut_at = math.inf

    @property
    def end(self) -> float:
        """This is when the clauses that have come so far are over."""
        return min(self._cut_at, max(self._mimed_until, self._voiced_until))

    @property
    def caption_end(self) -> float:
        return min(self._cut_at, self.end + self._settings.text_min_duration)

    def voice(self, text: str, at: float, seconds: float, words: Sequence[tuple[float, int]]) -> None:
        self._voiced_until = at + seconds
        timed = spoken(text, at, seconds, words, self._settings.typing_delay)
        self.captions.add(timed.delayed(max(0.0, self.captions.end - at)), may_wait=False)

    def mime(self, text: str, now: float) -> float:
        """Returns when that clause begins."""
        start = max(now, self.end)
        self.captions.add(typed(text, start, self._settings.typing_delay), may_wait=True)
        self._mimed_until = max(self.captions.end, start + _SHORTEST_MIME_SECONDS)
        return start

    def hear(self, at: float, level: float) -> None:
        opening = (level - _SHUT_BELOW) / (_WIDE_ABOVE - _SHUT_BELOW)
        self._levels.append((at, round(min(1.0, max(0.0, opening)), 2)))

    def cut(self, at: float) -> None:
        self._cut_at = at

    def mouth(self, now: float) -> float:
        """Give how far her mouth is open, from 0 to 1."""
        if not self.start <= now < self.end:
            return 0.0
        if self._voiced_until <= now < self._mimed_until:
            return round(0.7 * abs(math.sin(math.pi * _SYLLABLES_A_SECOND * (now - self.start))), 2)
        for at, opening in reversed(self._levels):
            if at <= now:
                return opening if now - at < _LEVEL_LASTS_SECONDS else 0.0
        return 0.0
