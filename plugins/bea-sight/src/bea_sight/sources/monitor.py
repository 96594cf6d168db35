"""A monitor, or a region of it."""

import contextlib
import ctypes
import os
import sys
from collections.abc import Sequence
from typing import Any

import mss
import numpy as np
import PIL.Image
from PIL.Image import Image

import bea
from bea_sight.frames import FULL_WIDTH
from bea_sight.sources.device import Device

_ANOTHER_WAY = "Capture it in OBS, or share it from the dashboard with the source `shared`."
_CORE_GRAPHICS = "/System/Library/Frameworks/CoreGraphics.framework/CoreGraphics"


class Monitor(Device):
    """The choice is its number, from 1."""

    def __init__(self, region: Sequence[int]) -> None:
        super().__init__()
        self._region = region
        self._screen: Any = None

    def _grab(self, choice: str, width: int) -> Image:
        try:
            if self._screen is None:
                _check_permission()
                self._screen = mss.MSS()
            shot = self._screen.grab(self._area(choice))
        except (mss.ScreenShotError, OSError):
            raise bea.BeaError(f"There is no display to look at. Run Bea on the desktop. Or: {_ANOTHER_WAY}") from None
        # For watching, every few pixels will do. That is most of what keeps a still screen cheap.
        step = max(1, shot.width // width) if width < FULL_WIDTH else 1
        pixels = np.frombuffer(shot.raw, np.uint32).reshape(shot.height, -1)[::step, : shot.width : step]
        return PIL.Image.frombuffer("RGB", pixels.shape[::-1], pixels.tobytes(), "raw", "BGRX")

    def _area(self, choice: str) -> dict[str, int]:
        monitors = self._screen.monitors[1:]
        number = choice or "1"
        if number not in map(str, range(1, len(monitors) + 1)):
            raise bea.BeaError(f"There is no monitor {number}, only {len(monitors)}. Change skills.sight.source.")
        monitor = monitors[int(number) - 1]
        left, top, width, height = self._region or (0, 0, monitor["width"], monitor["height"])
        if left + width > monitor["width"] or top + height > monitor["height"]:
            size = f"{monitor['width']} by {monitor['height']}"
            raise bea.BeaError(f"skills.sight.region reaches past the monitor, which is {size}. Make it smaller.")
        return {"left": monitor["left"] + left, "top": monitor["top"] + top, "width": width, "height": height}

    def _release(self) -> None:
        screen, self._screen = self._screen, None
        if screen:
            with contextlib.suppress(mss.ScreenShotError, OSError):
                screen.close()


def _check_permission() -> None:
    """Without it there is no error, only a black picture or the bare wallpaper."""
    if os.environ.get("XDG_SESSION_TYPE") == "wayland":
        raise bea.BeaError(f"Wayland lets no program read the screen by itself. {_ANOTHER_WAY}")
    if sys.platform == "darwin":
        may_capture = ctypes.CDLL(_CORE_GRAPHICS).CGPreflightScreenCaptureAccess
        may_capture.restype = ctypes.c_bool
        if not may_capture():
            cure = "Allow your terminal under System Settings > Privacy & Security > Screen Recording."
            raise bea.BeaError(f"macOS does not let Bea see the screen. {cure}")
