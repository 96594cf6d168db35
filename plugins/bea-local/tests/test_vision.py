"""The real small vision model. The first run downloads 513 MB to the user's cache."""

import io

import pytest
from PIL import Image, ImageDraw

import bea
from bea.llm import ModelError
from bea.testing import ScriptedModel, harness, speak
from bea_local.pictures import as_data_url


def as_webp(image):
    data = io.BytesIO()
    image.save(data, "WEBP", lossless=True)
    return bea.Image("image/webp", data.getvalue())


@pytest.mark.timeout(1200)
async def test_a_mind_that_takes_no_pictures_gets_eyes_with_no_key():
    image = Image.new("RGB", (800, 600), "white")
    ImageDraw.Draw(image).ellipse((200, 100, 600, 500), "red")
    async with harness("local", model=ScriptedModel(speak("A red one."))) as her:
        await her.host.perceive(
            bea.Perception("what is this?", "test:stage", her.host.owner.author, images=(as_webp(image),))
        )
        await her.until(lambda: her.spoken, timeout=1100)
        description = her.model.last.partition("[picture: ")[2].partition("]")[0].lower()
        assert "red" in description
        assert "circle" in description or "round" in description


def test_a_picture_with_too_many_pixels_is_refused():
    with pytest.raises(ModelError, match="40,000,000 pixels"):
        as_data_url(as_webp(Image.new("1", (7000, 7000))))
