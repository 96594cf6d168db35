"""A tab or window that the owner shares from the dashboard."""

import anyio

import bea
from bea_sight.frames import opened

_STALE_SECONDS = 5.0


class SharedWindow:
    """It holds the last frame that the browser sent."""

    def __init__(self, clock: bea.Clock) -> None:
        self._clock = clock
        self._frame = b""
        self._sent_at = 0.0

    async def receive(self, frame: bytes) -> None:
        """An empty one ends the sharing. Raises BeaError."""
        if frame:
            await anyio.to_thread.run_sync(opened, frame)
        self._frame = frame
        self._sent_at = self._clock.now()

    async def grab(self, choice: str, width: int) -> bytes:
        if not self._frame or self._clock.now() - self._sent_at > _STALE_SECONDS:
            raise bea.BeaError("Nothing is being shared. Press Share on the dashboard's page Sight.")
        return self._frame
