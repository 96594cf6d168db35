"""The small movements between lines, as functions of time."""

import math
import random

from bea_obs.show.scene import Frame

_BLINK_EVERY_SECONDS = 4.0
_BLINK_SECONDS = 0.15


def blinking(now: float) -> tuple[bool, float]:
    """Whether her eyes are shut, and the seconds until that is worth asking again."""
    span, into = divmod(now, _BLINK_EVERY_SECONDS)
    begins = random.Random(span).uniform(0.5, _BLINK_EVERY_SECONDS - 0.5)
    changes = next(moment for moment in (begins, begins + _BLINK_SECONDS, _BLINK_EVERY_SECONDS) if moment > into)
    return begins <= into < begins + _BLINK_SECONDS, changes - into


def posture(frame: Frame) -> dict[str, float]:
    """Her head in degrees, her gaze from -1 to 1, and how open her eyes are."""

    def wave(seconds: float) -> float:
        return math.sin(math.tau * frame.at / seconds)

    away, asleep = frame.state == "thinking", frame.state == "sleeping"
    nod = -7 * max(0.0, wave(0.9)) if frame.state == "listening" else 0.0
    eyes = 0.0 if asleep or blinking(frame.at)[0] else 1.0
    return {
        "head_x": 3 * wave(9.7) + 14 * away,
        "head_y": 1.5 * wave(4.2) + nod + 4 * frame.mouth + 6 * away - 15 * asleep,
        "head_z": 2 * wave(13.1) + 4 * away,
        "gaze_x": 0.1 * wave(6.1) + 0.6 * away,
        "gaze_y": 0.5 * away,
        "eye_left": eyes,
        "eye_right": eyes,
    }
