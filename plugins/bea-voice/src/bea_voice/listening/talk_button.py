"""Push-to-talk, by whichever means it is pressed."""

import math

import bea

_LONGEST_SECONDS = 120.0  # in case its release was lost
_TAIL_SECONDS = 0.2  # people let go during their last word


class TalkButton:
    """While it is up, the owner's microphones hear nothing."""

    def __init__(self, clock: bea.Clock) -> None:
        self._clock = clock
        self._up_at = -math.inf

    @property
    def is_down(self) -> bool:
        return self._clock.now() < self._up_at

    def hold(self, is_down: bool) -> None:
        now = self._clock.now()
        self._up_at = now + _LONGEST_SECONDS if is_down else min(self._up_at, now + _TAIL_SECONDS)
