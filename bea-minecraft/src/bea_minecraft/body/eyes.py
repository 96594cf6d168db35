"""Her own view, for the skill `sight`."""

import base64

import PIL.Image
from PIL.Image import Image

import bea
from bea_minecraft.body.connection import BodyConnection

_PIXELS_A_RAY = 4


async def grab(body: BodyConnection, choice: str, width: int) -> Image:
    """Raises BeaError."""
    if not body.hello:
        raise bea.BeaError("Minecraft is not connected. Its own status says why.")
    if not body.is_headless:
        raise bea.BeaError("With the mod, look at the game's window: use the source `obs` or `monitor`.")
    columns = width // _PIXELS_A_RAY
    rows = columns * 9 // 16
    pixels = base64.b64decode(await body.ask("see", columns=columns, rows=rows))
    picture = PIL.Image.frombytes("RGB", (columns, rows), pixels)
    return picture.resize((columns * _PIXELS_A_RAY, rows * _PIXELS_A_RAY), PIL.Image.Resampling.NEAREST)
