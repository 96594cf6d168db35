"""Footage of a made-up game, drawn for any moment, with a list of what happens in it and when."""

import random

import attrs
import numpy as np
from PIL import Image, ImageDraw, ImageFont

SIZE = (1280, 720)
_SPEAKERS = ("Guard", "Miller", "Old witch", "Captain", "Child")
_SUBJECTS = ("The bridge", "My brother", "That tower", "A stranger", "The harvest", "Our well", "The old king")
_ENDINGS = (
    "has been cursed since winter.",
    "vanished without a trace last night.",
    "is hiding something from us.",
    "will cost you forty coins.",
    "was seen beyond the marsh.",
    "frightens even the wolves.",
)
_SIGNS = ("YOU DIED", "VICTORY", "GAME OVER")


@attrs.frozen
class Happening:
    """A new `place`, a `sign` over the whole screen, a line of `dialogue`, or the `return` to the place."""

    at: float
    kind: str
    text: str
    place: int


class Footage:
    """Besides its happenings, it has a scrolling landscape, a walking figure, a score and a blinking prompt."""

    def __init__(self, seconds: float, seed: int) -> None:
        self._dice = dice = random.Random(seed)
        self._fonts = {size: ImageFont.load_default(size) for size in (22, 30, 90)}
        self._places = [self._landscape() for _ in range(8)]
        self._speeds = [dice.choice([0, 0, 25, 120]) for _ in self._places]
        lines = [f"{dice.choice(_SPEAKERS)}: {subject} {ending}" for subject in _SUBJECTS for ending in _ENDINGS]
        dice.shuffle(lines)
        self.happenings = [Happening(0, "place", "", 0)]
        at = 10.0
        while at < seconds - 30:
            place = self.happenings[-1].place
            kind = dice.choice(["place", "sign", "dialogue", "dialogue"])
            if kind == "place":
                self.happenings.append(Happening(at, kind, "", (place + dice.randrange(1, 8)) % 8))
            else:
                for text in (
                    [dice.choice(_SIGNS)] if kind == "sign" else [lines.pop() for _ in range(dice.randint(1, 3))]
                ):
                    self.happenings.append(Happening(at, kind, text, place))
                    at += dice.uniform(4.5, 8)
                self.happenings.append(Happening(at, "return" if kind == "sign" else "closed", "", place))
            at += dice.uniform(12, 30)

    def frame(self, at: float) -> Image.Image:
        now = [each for each in self.happenings if each.at <= at][-1]
        if now.kind == "sign":
            image = Image.new("RGB", SIZE, (70, 0, 0) if now.text != "VICTORY" else (230, 190, 60))
            ImageDraw.Draw(image).text((640, 360), now.text, "white", self._fonts[90], "mm")
            return image
        left = int(at * self._speeds[now.place]) % SIZE[0]
        image = self._places[now.place].crop((left, 0, left + SIZE[0], SIZE[1]))
        draw = ImageDraw.Draw(image)
        x = 300 + 500 * abs(at / 6 % 2 - 1)
        draw.ellipse((x, 380, x + 60, 490), (200, 40, 160))
        draw.text((20, 14), f"Score {int(at * 7):,}", "white", self._fonts[22], stroke_width=2, stroke_fill="black")
        if at % 1 < 0.5:
            draw.rectangle((1230, 20, 1242, 46), "white")
        if now.kind == "dialogue":
            draw.rounded_rectangle((100, 540, 1180, 690), 14, (20, 20, 50), "white", 3)
            draw.text((130, 590), now.text, "white", self._fonts[30])
        return image

    def _landscape(self) -> Image.Image:
        dice = self._dice

        def colour() -> tuple[int, int, int]:
            return dice.randrange(20, 236), dice.randrange(20, 236), dice.randrange(20, 236)

        image = Image.new("RGB", SIZE, colour())
        draw = ImageDraw.Draw(image)
        draw.rectangle((0, dice.randrange(350, 500), *SIZE), colour())
        shades = [colour() for _ in range(3)]
        for _ in range(25):
            x, y, size = dice.randrange(1150), dice.randrange(150, 650), dice.randrange(30, 130)
            draw.polygon([(x, y + size), (x + size / 2, y), (x + size, y + size)], dice.choice(shades))
        grain = np.random.default_rng(dice.randrange(1000)).integers(-12, 13, (SIZE[1], SIZE[0], 1))
        pixels = (np.asarray(image) + grain).clip(0, 255).astype(np.uint8)
        return Image.fromarray(np.concatenate([pixels, pixels], axis=1))
