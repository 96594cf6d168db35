"""Telling her own voice, come back through a microphone, from somebody else's: by its sound, and by its words."""

import numpy as np
import regex
from rapidfuzz import fuzz

from bea_voice.audio import Samples

PLAIN = 0.55
"""A likeness from which the sound is her echo and little else."""
SUSPECT = 0.3
"""A likeness from which some of it may be, so that only the words can tell."""
_SAME_WORDS = 80


def likeness(heard: Samples, played: Samples) -> float:
    """The best correlation, 0 to 1, of `heard` with any stretch of `played`."""
    if len(played) <= len(heard):
        played = np.pad(played, (len(heard) - len(played) + 1, 0))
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
