"""Silero's voice detector, a window at a time. One model serves all speakers; each has their own state."""

from typing import Any

import numpy as np

from bea_voice.audio import HEARING_RATE, Samples, silence

WINDOW = 512
WINDOW_MS = 1000 * WINDOW // HEARING_RATE
_CONTEXT = 64


def load_session() -> Any:
    from faster_whisper.vad import get_vad_model

    return get_vad_model().session


class Detector:
    """This detects speech in one person's audio, and carries the model's state from each window to the next."""

    def __init__(self, session: Any) -> None:
        self._session = session
        self._hidden = self._cell = np.zeros((1, 1, 128), np.float32)
        self._context = silence(_CONTEXT)

    def chance_of_speech(self, window: Samples) -> float:
        """It takes a fifth of a millisecond, which is less than handing it to a thread."""
        inputs = {"input": np.concatenate([self._context, window])[None], "h": self._hidden, "c": self._cell}
        chance, self._hidden, self._cell = self._session.run(None, inputs)
        self._context = window[-_CONTEXT:]
        return float(chance.item())
