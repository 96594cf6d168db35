"""One output's sound. A device pulls it from a thread of its own, so a lock guards it."""

import threading
from typing import NamedTuple

import attrs
import numpy as np

from bea_voice.audio import Samples, silence

_RAMP_SECONDS = 0.03


@attrs.define(eq=False)
class Track:
    """A track is one line as it plays on one output."""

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


class Position(NamedTuple):
    """This is how far a line has played: which of its pieces, and how many seconds of that."""

    piece: int = 0
    seconds: float = 0.0


class Player:
    """A player gives out the frames of one track at a time, and changes its volume smoothly."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._lock = threading.Lock()
        self._track: Track | None = None
        self._gain = 1.0
        self._tail = silence(0)

    def start(self, delay: float) -> Track:
        with self._lock:
            self._track = Track(round(delay * self._rate))
            self._gain = 1.0
            return self._track

    def stop(self, track: Track) -> None:
        """What is left of it fades, as a hard cut would click."""
        with self._lock:
            if self._track is track:
                rest = silence(0) if track.drained or not track.offset else track.pieces[track.index][track.offset :]
                rest = rest[: round(_RAMP_SECONDS * self._rate)]
                self._track = None
                self._tail = rest * np.linspace(self._gain, 0, len(rest), dtype=np.float32)

    def position(self, track: Track) -> Position:
        with self._lock:
            return Position(track.index, track.offset / self._rate)

    def pull(self, frames: int, heard_at: float) -> Samples | None:
        """Give the next frames, or None if there is nothing to play."""
        with self._lock:
            if len(self._tail):
                tail, self._tail = self._tail[:frames], self._tail[frames:]
                return np.pad(tail, (0, frames - len(tail)))
            track = self._track
            if track is None or track.drained:
                return None
            out = self._take(track, frames, heard_at)
            out *= self._ramp_toward(track.gain, frames)
            track.last_level = (heard_at, out)
            return out

    def _take(self, track: Track, frames: int, heard_at: float) -> Samples:
        out = silence(frames)
        filled = min(track.delay, frames)
        track.delay -= filled
        while filled < frames and not track.drained:
            piece = track.pieces[track.index]
            if track.offset == 0:
                track.starts.append(heard_at + filled / self._rate)
            part = piece[track.offset : track.offset + frames - filled]
            out[filled : filled + len(part)] = part
            filled += len(part)
            track.offset += len(part)
            if track.offset == len(piece):
                track.index += 1
                track.offset = 0
        return out

    def _ramp_toward(self, gain: float, frames: int) -> Samples:
        """Give each frame's gain. A sudden change would click."""
        largest_change = np.arange(1, frames + 1, dtype=np.float32) / (_RAMP_SECONDS * self._rate)
        gains: Samples = self._gain + np.clip(gain - self._gain, -largest_change, largest_change)
        self._gain = float(gains[-1])
        return gains
