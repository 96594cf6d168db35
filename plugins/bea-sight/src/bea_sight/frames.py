"""Decoding, masking and encoding frames. Each function blocks."""

import io
import math
from collections.abc import Sequence

import PIL.Image
from PIL.Image import Image

import bea

MAX_PIXELS = 40_000_000  # more than an 8K screen
FULL_WIDTH = 1280
"""Of a frame that she is shown."""

_QUALITY = 85
_TOO_LARGE = f"A picture may have {MAX_PIXELS:,} pixels. Make the source smaller."


def opened(encoded: bytes) -> Image:
    """Only its header has been read. Raises BeaError."""
    try:
        image = PIL.Image.open(io.BytesIO(encoded), formats=("PNG", "JPEG", "WEBP"))
    except PIL.Image.DecompressionBombError:
        raise bea.BeaError(_TOO_LARGE) from None
    except (OSError, ValueError):
        raise bea.BeaError("That is no PNG, JPEG or WebP picture.") from None
    if image.width * image.height > MAX_PIXELS:
        raise bea.BeaError(_TOO_LARGE)
    return image


def as_seen(given: bytes | Image, width: int, masks: Sequence[Sequence[float]]) -> Image:
    """No larger than that on either side, with the masks blacked out. Raises BeaError."""
    image = given if isinstance(given, Image) else opened(given)
    try:
        image.draft("RGB", (width, width * image.height // image.width or 1))  # a JPEG is decoded no larger
        image = image.convert("RGB")
    except (OSError, ValueError):
        raise bea.BeaError("The source gave a damaged picture.") from None
    for left, top, across, down in masks:  # before scaling, which would smear what they hide past their edges
        corner = (math.floor(left * image.width), math.floor(top * image.height))
        opposite = (math.ceil((left + across) * image.width), math.ceil((top + down) * image.height))
        image.paste((0, 0, 0), (*corner, *opposite))
    image.thumbnail((width, width), PIL.Image.Resampling.BILINEAR)
    return image


def encoded(frame: Image) -> bea.Image:
    data = io.BytesIO()
    frame.save(data, "JPEG", quality=_QUALITY)
    return bea.Image("image/jpeg", data.getvalue())
