"""Telling her own voice, come back through a microphone, from somebody else's: by its sound, and by its words."""

import math
from collections import deque

import numpy as np
import regex
from rapidfuzz import fuzz

from bea_voice.audio import Samples

_ALIKE = 0.3
"""Another voice scores up to about 0.2. Her echo scores 0.9 in a dry room, and 0.45 in a very live one."""
_MOSTLY_ECHO = 0.65
_PROOF, _OUT_OF = 8, 12
"""A microphone echoes once that many of its latest windows were like her sound."""
_MEMORY_SECONDS = 120.0
_SAME_WORDS = 80


class EchoPath:
    """This keeps what one microphone has shown of her voice coming back through it."""

    def __init__(self) -> None:
        self._latest: deque[bool] = deque(maxlen=_OUT_OF)
        self._echoes: deque[float] = deque(maxlen=100)
        self._proven_at = -math.inf

    def is_open(self, now: float) -> bool:
        """Tell whether her voice has lately come back through this microphone."""
        return now - self._proven_at < _MEMORY_SECONDS

    def explains(self, heard: Samples, played: Samples, now: float) -> bool:
        """Whether it is her echo and little else. Someone who talks over the echo makes it less alike than usual."""
        score = likeness(heard, played)
        self._latest.append(score >= _ALIKE)
        if score < _ALIKE:
            return False
        self._echoes.append(score)
        if sum(self._latest) >= _PROOF:
            self._proven_at = now
        return score >= _MOSTLY_ECHO * float(np.quantile(self._echoes, 0.75))


def likeness(heard: Samples, played: Samples) -> float:
    """The best correlation, 0 to 1, of `heard` with any stretch of `played`."""
    played = np.pad(played, (len(heard) + 1, 0))  # the echo of her first word comes after silence
    # Differences stress the high frequencies. Without that, any two vowels of one pitch are alike.
    near, far = np.diff(heard).astype(np.float64), np.diff(played).astype(np.float64)
    size = 1 << len(far).bit_length()
    products = np.fft.irfft(np.fft.rfft(far, size) * np.fft.rfft(near, size).conj())[: len(far) - len(near) + 1]
    energy = np.concatenate([[0.0], np.cumsum(far**2)])
    stretches = np.maximum(energy[len(near) :] - energy[: -len(near)], 1e-6)
    return float(np.max(np.abs(products) / np.sqrt(stretches * (near @ near + 1e-12))))


def repeats(heard: str, said: str) -> bool:
    """Whether all that was heard is, near enough, a stretch of what she said."""
    heard, said = _letters(heard), _letters(said)
    match = fuzz.partial_ratio if len(heard) <= len(said) else fuzz.ratio
    return bool(heard) and match(heard, said) >= _SAME_WORDS


def _letters(text: str) -> str:
    return " ".join(regex.sub(r"[^\w\s]", "", text.casefold()).split())
