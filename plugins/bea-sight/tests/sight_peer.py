"""Pictures to look at, and ways to ask what she made of them."""

import io

from PIL import Image, ImageDraw, ImageFont

import bea
from bea.testing import call
from bea_sight import Source


def drawn(colour, text="", at=(60, 400), size=(960, 540)):
    image = Image.new("RGB", size, colour)
    ImageDraw.Draw(image).text(at, text, "white", ImageFont.load_default(36))
    return image


def as_png(image):
    data = io.BytesIO()
    image.save(data, "PNG")
    return data.getvalue()


def opened(picture):
    return Image.open(io.BytesIO(picture.data))


def pictures_in(request):
    return [opened(image) for message in request.messages for image in message.images]


def noticed(her):
    return [event for event in her.events if event.type == "perception" and event.author is None]


async def notices(her, text):
    """The first thing that she has noticed with that text in it. The clock moves meanwhile."""
    found = await her.until(lambda: [line for line in noticed(her) if text in line.text], advancing=0.1, timeout=60)
    return found[0]


async def looks(her, *author, **more):
    """The request in which she has the result of `look`."""
    turns = len(await her.journal("turn"))
    her.model.will(call("look"))
    await her.hear("bea, look", *author, **more)
    await her.until(lambda: sum(event.type == "turn" for event in her.events) > turns, timeout=60)
    return next(request for request in reversed(her.model.requests) if any(each.calls for each in request.messages))


class Slides:
    """Another skill's source."""

    def __init__(self):
        self.frame = drawn("navy")
        self.grabs = 0

    @bea.hookimpl(optionalhook=True)
    def sight_sources(self):
        return [Source("slides", self.grab)]

    async def grab(self, choice, width):
        self.grabs += 1
        return self.frame
