"""Taking her own voice out of the microphone's sound, with WebRTC's echo canceller."""

import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import soxr

from bea_voice.audio import HEARING_RATE, Samples, silence, to_pcm

_FRAME = HEARING_RATE // 100  # it takes 10 ms at a time


class Framer:
    """This turns one device's sound into the canceller's frames."""

    def __init__(self, rate: int) -> None:
        self._resampler = soxr.ResampleStream(rate, HEARING_RATE, 1, quality="LQ")  # better ones add delay
        self._leftover = silence(0)

    def frames_of(self, samples: Samples) -> Iterator[bytes]:
        self._leftover = np.concatenate([self._leftover, self._resampler.resample_chunk(samples)])
        while len(self._leftover) >= _FRAME:
            frame, self._leftover = self._leftover[:_FRAME], self._leftover[_FRAME:]
            yield to_pcm(frame)


class EchoCanceller:
    """The loudspeaker's thread tells it what is played, and the microphone's has it clean what is heard.

    It finds the delay between the two by itself. Until it is loaded, it changes nothing.
    """

    def __init__(self) -> None:
        self._rtc: Any = None
        self._module: Any = None
        self._busy = threading.Lock()

    def load(self) -> None:
        """It blocks."""
        from livekit import rtc

        self._rtc = rtc
        self._module = self._module or rtc.AudioProcessingModule(echo_cancellation=True, high_pass_filter=True)

    def note_played(self, pcm: bytes) -> None:
        if self._module:
            with self._busy:
                self._module.process_reverse_stream(self._frame(pcm))

    def cleaned(self, pcm: bytes) -> bytes:
        if not self._module:
            return pcm
        frame = self._frame(pcm)
        with self._busy:
            self._module.process_stream(frame)
        return bytes(frame.data)

    def _frame(self, pcm: bytes) -> Any:
        return self._rtc.AudioFrame(bytearray(pcm), HEARING_RATE, 1, _FRAME)
