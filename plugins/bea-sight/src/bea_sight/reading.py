"""Reading the text in a frame, on this machine."""

import os
from typing import Any

import anyio
import numpy as np
from PIL.Image import Image

import bea
from bea_sight.frames import FULL_WIDTH

_OPTIONS = {
    "Global.log_level": "critical",
    "Global.use_cls": False,  # text on a screen is not upside down
    "Det.limit_type": "max",  # or it would enlarge a narrow strip many times
    "Det.limit_side_len": FULL_WIDTH,
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,  # the other cores are for her voice and her answers
    "EngineConfig.onnxruntime.inter_op_num_threads": 1,
}


class Reader:
    """RapidOCR, whose models come in its package."""

    def __init__(self) -> None:
        self._engine: Any = None
        self._thread = anyio.CapacityLimiter(1)

    async def load(self) -> None:
        """Raises BeaError."""
        if self._engine is None:
            await self._run(None)

    async def lines_in(self, frame: Image) -> list[str]:
        """From top to bottom. Raises BeaError."""
        return await self._run(frame)

    async def _run(self, frame: Image | None) -> list[str]:
        try:
            return await anyio.to_thread.run_sync(self._read, frame, limiter=self._thread)
        except Exception as error:  # each of its libraries has its own
            cause = f"The text reader failed ({type(error).__name__}), so no frame can be checked for secrets."
            raise bea.BeaError(f"{cause} Run `bea plugins install sight` again.") from None

    def _read(self, frame: Image | None) -> list[str]:
        if self._engine is None:
            os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
            from rapidocr import RapidOCR

            self._engine = RapidOCR(params=_OPTIONS)
        if frame is None:
            return []
        blue_first = np.ascontiguousarray(np.asarray(frame)[..., ::-1])
        return [text.strip() for text in self._engine(blue_first).txts or () if text.strip()]
