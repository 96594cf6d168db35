"""Putting one speaker's packets back in order."""

WAIT_SECONDS = 0.04
_MAX_HELD = 10
_MAX_LOST = 5
"""A longer gap is a pause, and is not filled."""
_MAX_LATE = 100
"""Further back than this, the sender has begun to count anew."""
_WRAP = 2**16


class Reorderer:
    """This passes on a packet that is next at once, and makes those behind a gap wait. None stands for a lost one."""

    def __init__(self) -> None:
        self._next: int | None = None
        self._held: dict[int, tuple[bytes, float]] = {}

    @property
    def deadline(self) -> float | None:
        """When to call `release` again."""
        return min(arrived for _, arrived in self._held.values()) + WAIT_SECONDS if self._held else None

    def push(self, sequence: int, payload: bytes, now: float) -> list[bytes | None]:
        if self._next is None:
            self._next = sequence
        came_too_late = 0 < (self._next - sequence) % _WRAP <= _MAX_LATE
        if not came_too_late:
            self._held.setdefault(sequence, (payload, now))
        return self.release(now)

    def release(self, now: float) -> list[bytes | None]:
        ready: list[bytes | None] = []
        while self._next is not None and self.deadline is not None:
            gap = min((sequence - self._next) % _WRAP for sequence in self._held)
            if gap and now < self.deadline and len(self._held) < _MAX_HELD:
                break
            if gap <= _MAX_LOST:
                ready.extend(None for _ in range(gap))
            sequence = (self._next + gap) % _WRAP
            payload, _ = self._held.pop(sequence)
            ready.append(payload)
            self._next = (sequence + 1) % _WRAP
        return ready
