"""What a monitor and a camera have in common."""

import asyncio
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor

from PIL.Image import Image


class Device(ABC):
    """Its handle belongs to the thread that opened it, so all its work runs on one thread of its own."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "bea-sight")

    async def grab(self, choice: str, width: int) -> Image:
        return await asyncio.wrap_future(self._thread.submit(self._grab_or_let_go, choice, width))

    def close(self) -> None:
        self._thread.submit(self._release)
        self._thread.shutdown(wait=False)

    def _grab_or_let_go(self, choice: str, width: int) -> Image:
        """So that the next try opens it afresh."""
        try:
            return self._grab(choice, width)
        except BaseException:
            self._release()
            raise

    @abstractmethod
    def _grab(self, choice: str, width: int) -> Image:
        """Open it if need be. Raises BeaError."""

    @abstractmethod
    def _release(self) -> None: ...
