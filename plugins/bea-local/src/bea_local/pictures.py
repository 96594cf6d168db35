"""A picture as the embedded vision model takes it."""

import base64
import io

import PIL.Image

import bea
from bea.llm import ModelError

MAX_PIXELS = 40_000_000  # more than an 8K screen
_SIDE = 512


def as_data_url(image: bea.Image) -> str:
    """Small, and as a JPEG, since llama.cpp reads no WebP. It blocks."""
    try:
        with PIL.Image.open(io.BytesIO(image.data), formats=("PNG", "JPEG", "GIF", "WEBP")) as opened:
            if opened.width * opened.height > MAX_PIXELS:  # known from its header, before anything is decoded
                raise ModelError("mistake", f"A picture may have {MAX_PIXELS:,} pixels.")
            opened.thumbnail((_SIDE, _SIDE))
            encoded = io.BytesIO()
            opened.convert("RGB").save(encoded, "JPEG", quality=90)
    except (OSError, ValueError, PIL.Image.DecompressionBombError):
        raise ModelError("mistake", f"The picture is damaged, or has over {MAX_PIXELS:,} pixels.") from None
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
