"""A camera."""

import time
from typing import Any

import PIL.Image
from PIL.Image import Image

import bea
from bea_sight.sources.device import Device

_BUFFERED_FRAMES = 5
_STALE_SECONDS = 1.0


class Camera(Device):
    """The choice is its number, from 0, or the path of its device."""

    def __init__(self) -> None:
        super().__init__()
        self._camera: Any = None
        self._read_at = 0.0

    def _grab(self, choice: str, width: int) -> Image:
        import cv2

        if self._camera is None:
            cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
            self._camera = cv2.VideoCapture(int(choice or 0) if choice.isdecimal() or not choice else choice)
            self._camera.set(cv2.CAP_PROP_BUFFERSIZE, 1)
        if time.monotonic() - self._read_at > _STALE_SECONDS:  # its driver still holds the frames of last time
            for _ in range(_BUFFERED_FRAMES):
                self._camera.grab()
        has_frame, blue_first = self._camera.read()
        self._read_at = time.monotonic()
        if not has_frame:
            cure = "Plug it in, close what else uses it, and check that Bea is allowed to use a camera."
            raise bea.BeaError(f"The camera {choice or 0} gives no picture. {cure}")
        return PIL.Image.fromarray(blue_first[..., ::-1])

    def _release(self) -> None:
        camera, self._camera = self._camera, None
        if camera is not None:
            camera.release()
