"""One output's sound. A device pulls it from a thread of its own, so a lock guards it."""

import threading

import attrs
import numpy as np

from bea_voice.audio import Samples, silence

_RAMP_SECONDS = 0.03


@attrs.define(eq=False)
class Track:
    """One line on one output."""

    delay: int
    """Frames of silence still to come first, so that it keeps step with a slower output."""
    pieces: list[Samples] = attrs.Factory(list)
    starts: list[float] = attrs.Factory(list)
    """When each piece that has begun reaches the ear."""
    index: int = 0
    offset: int = 0
    gain: float = 1.0
    last_level: tuple[float, Samples] | None = None
    """The last frames pulled, and when they reach the ear."""

    @property
    def drained(self) -> bool:
        return self.index == len(self.pieces)


class Player:
    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._lock = threading.Lock()
        self._track: Track | None = None
        self._gain = 1.0
        self._tail = silence(0)

    def start(self, delay: float) -> Track:
        with self._lock:
            self._track, self._gain = Track(round(delay * self._rate)), 1.0
            return self._track

    def stop(self, track: Track) -> None:
        """What is left of it fades, as a hard cut would click."""
        with self._lock:
            if self._track is track:
                rest = silence(0) if track.drained or not track.offset else track.pieces[track.index][track.offset :]
                rest = rest[: round(_RAMP_SECONDS * self._rate)]
                self._track, self._tail = None, rest * np.linspace(self._gain, 0, len(rest), dtype=np.float32)

    def position(self, track: Track) -> tuple[int, float]:
        """The piece that is playing, and the seconds of it that have been pulled."""
        with self._lock:
            return track.index, track.offset / self._rate

    def pull(self, frames: int, heard_at: float) -> Samples | None:
        with self._lock:
            if len(self._tail):
                tail, self._tail = self._tail[:frames], self._tail[frames:]
                return np.pad(tail, (0, frames - len(tail)))
            if (track := self._track) is None or track.drained:
                return None
            out, filled = silence(frames), min(track.delay, frames)
            track.delay -= filled
            while filled < frames and not track.drained:
                if not track.offset:
                    track.starts.append(heard_at + filled / self._rate)
                part = track.pieces[track.index][track.offset : track.offset + frames - filled]
                out[filled : filled + len(part)] = part
                filled, track.offset = filled + len(part), track.offset + len(part)
                if track.offset == len(track.pieces[track.index]):
                    track.index, track.offset = track.index + 1, 0
            reach = np.arange(1, frames + 1, dtype=np.float32) / (_RAMP_SECONDS * self._rate)
            gains = self._gain + np.clip(track.gain - self._gain, -reach, reach)
            out *= gains
            self._gain, track.last_level = float(gains[-1]), (heard_at, out)
            return out
