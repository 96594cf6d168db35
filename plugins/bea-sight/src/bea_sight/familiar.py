"""What she has been told of already, so that she does not remark on it again."""

from collections import deque
from collections.abc import Sequence

import anyio
import attrs
import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.Image import Image
from rapidfuzz import fuzz

import bea

_SCENES = 30
_TEXTS = 200
_FORGOTTEN_AFTER_SECONDS = 900.0
_SAME_SCENE = 9  # the mean difference of colour
_SAME_TEXT_PER_CENT = 90
_FEWEST_LETTERS = 3


@attrs.frozen
class _Scene:
    """A scene's rough layout of colours, and when she was shown it."""

    layout: NDArray[np.int16]
    shown_at: float


class Familiar:
    """The scenes and the lines of text of the last quarter of an hour."""

    def __init__(self, clock: bea.Clock) -> None:
        self._clock = clock
        self._scenes: deque[_Scene] = deque(maxlen=_SCENES)
        self._texts: deque[tuple[float, str]] = deque(maxlen=_TEXTS)

    def seconds_since(self, frame: Image) -> float | None:
        """Since she was shown that scene. None for a new one."""
        layout = _layout_of(frame)
        ages = [
            self._clock.now() - each.shown_at
            for each in self._scenes
            if np.abs(layout - each.layout).mean() < _SAME_SCENE
        ]
        return min((age for age in ages if age < _FORGOTTEN_AFTER_SECONDS), default=None)

    def add_scene(self, frame: Image) -> None:
        self._scenes.append(_Scene(_layout_of(frame), self._clock.now()))

    def add_text(self, text: str) -> None:
        """Also what she and others have said: a stream shows her own captions, and its chat."""
        self._texts.append((self._clock.now(), _letters_of(text[:1000])))

    async def new_among(self, lines: Sequence[str]) -> list[str]:
        """A score or a clock that has only moved on is not new."""
        oldest = self._clock.now() - _FORGOTTEN_AFTER_SECONDS
        known = [letters for at, letters in self._texts if at > oldest]

        def is_new(line: str) -> bool:
            letters = _letters_of(line)
            # A line that has grown, as dialogue does while it is typed out, is new. A part of a known one is not.
            longer = (each for each in known if 5 * len(each) >= 4 * len(letters))
            is_known = any(fuzz.partial_ratio(letters, each) >= _SAME_TEXT_PER_CENT for each in longer)
            return len(letters) >= _FEWEST_LETTERS and not is_known

        return await anyio.to_thread.run_sync(lambda: list(filter(is_new, lines)))


def _layout_of(frame: Image) -> NDArray[np.int16]:
    return np.asarray(frame.resize((12, 7), PIL.Image.Resampling.BOX), np.int16)


def _letters_of(text: str) -> str:
    return "".join(filter(str.isalpha, bea.fold(text)))
