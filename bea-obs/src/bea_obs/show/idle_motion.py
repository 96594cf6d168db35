"""The small movements between lines, as functions of time."""

import math
import random
from typing import NamedTuple

from bea_obs.show.scene import Frame

_BLINK_EVERY_SECONDS = 4.0
_BLINK_SECONDS = 0.15
_LOOKING_AWAY = {"head_x": 14, "head_y": 6, "head_z": 4, "gaze_x": 0.6, "gaze_y": 0.5}


class Blink(NamedTuple):
    """This says whether her eyes are shut, and in how many seconds that is worth asking again."""

    shut: bool
    seconds_to_change: float


def blink_at(now: float) -> Blink:
    """She blinks once in each span, at a moment that follows from the span alone, so all who draw her agree."""
    span, into = divmod(now, _BLINK_EVERY_SECONDS)
    begins = random.Random(span).uniform(0.5, _BLINK_EVERY_SECONDS - 0.5)
    ends = begins + _BLINK_SECONDS
    changes = next(moment for moment in (begins, ends, _BLINK_EVERY_SECONDS) if moment > into)
    return Blink(begins <= into < ends, changes - into)


def posture(frame: Frame) -> dict[str, float]:
    """Her head in degrees, her gaze from -1 to 1, and how open her eyes are."""

    def wave(seconds: float) -> float:
        return math.sin(math.tau * frame.at / seconds)

    eyes = 0.0 if frame.state == "sleeping" or blink_at(frame.at).shut else 1.0
    pose = {
        "head_x": 3 * wave(9.7),
        "head_y": 1.5 * wave(4.2) + 4 * frame.mouth,
        "head_z": 2 * wave(13.1),
        "gaze_x": 0.1 * wave(6.1),
        "gaze_y": 0.0,
        "eye_left": eyes,
        "eye_right": eyes,
    }
    if frame.state == "thinking":
        for part, offset in _LOOKING_AWAY.items():
            pose[part] += offset
    elif frame.state == "listening":
        pose["head_y"] -= 7 * max(0.0, wave(0.9))  # she nods
    elif frame.state == "sleeping":
        pose["head_y"] -= 15
    return pose
