"""One clause as sound, with what a mouth and captions need."""

import re
from typing import NamedTuple, Self

import attrs
import numpy as np

import bea
from bea_voice.audio import HEARING_RATE, Samples, loudness, resample, silence
from bea_voice.speaking.pool import Speech

STEP_SECONDS = 0.02
_BREATH_SECONDS = 0.18
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]\W*|[^\s\u3040-\u30ff\u3400-\u9fff]+\s*")


class Word(NamedTuple):
    """A word starts to sound at `start` seconds, and ends at the character `end` of the written text."""

    start: float
    end: int


@attrs.frozen(eq=False)
class ClauseSound:
    """This is the sound of one clause, with its loudness over time and the timing of its words."""

    clause: bea.Clause
    engine: str
    samples: dict[int, Samples]
    """By rate."""
    levels: list[float]
    words: list[Word]

    @classmethod
    def of(cls, clause: bea.Clause, speech: Speech | None, rates: set[int]) -> Self:
        """Engines pad their sound unevenly, so that is cut off and one short breath is added. It blocks."""
        sound, rate = (speech.samples, speech.rate) if speech else (silence(0), HEARING_RATE)
        audible = np.flatnonzero(np.abs(sound) > 0.004)
        if len(audible):
            sound = np.concatenate([sound[audible[0] : audible[-1] + 1], silence(_BREATH_SECONDS * rate)])
        else:
            sound = silence(STEP_SECONDS * rate)
        samples = {wanted: resample(sound, rate, wanted) for wanted in {*rates, HEARING_RATE}}
        levels = loudness(samples[HEARING_RATE], round(STEP_SECONDS * HEARING_RATE))
        words = _time_words(clause.written, levels)
        return cls(clause, speech.engine if speech else "", samples, [round(float(x), 2) for x in levels], words)

    @property
    def seconds(self) -> float:
        return len(self.samples[HEARING_RATE]) / HEARING_RATE

    def heard_by(self, seconds: float) -> str:
        """The words that were over by then."""
        if seconds >= self.seconds - _BREATH_SECONDS:
            return self.clause.written if seconds > 0 else ""
        begun = [word.end for word in self.words if word.start <= seconds]
        return self.clause.written[: begun[-2]] if len(begun) > 1 else ""


def _time_words(text: str, levels: Samples) -> list[Word]:
    """Few engines tell when a word is said, so the letters are spread over the steps that have sound."""
    words = list(_WORD.finditer(text))
    lengths = [min(12, 1 + sum(map(str.isalnum, word[0]))) for word in words]
    weights = np.cumsum([0, *lengths])
    sounding = np.cumsum(levels > 0.1)
    starts = np.searchsorted(sounding, weights[:-1] / max(1, weights[-1]) * sounding[-1], side="right")
    starts = np.minimum(starts, len(levels) - 1)
    return [Word(round(float(start) * STEP_SECONDS, 2), word.end()) for start, word in zip(starts, words, strict=True)]
