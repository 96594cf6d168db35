"""What watching costs, on a real X display of 1080p: `watching.py [SECONDS]`. It needs Xvfb.

Each state lasts that long: not watching, as the baseline; watching a still screen; and watching one that has a new
scene with text every three seconds. After the processor and memory are measured, a chat line is answered every half
second by a model that takes no time.
"""

import os
import statistics
import sys
import time
from itertools import count
from pathlib import Path

import anyio
import psutil
from _footage import Footage
from PIL.Image import Image

import bea
from bea.testing import Harness, ScriptedModel, harness, send
from bea_sight import Source

sys.path.append(str(Path(__file__).parents[3] / "bea-obs/tests"))
from screen_peer import VirtualScreen

_LINES = 60
_SCENE_SECONDS = 3


class Slideshow:
    """The busiest screen that the least gap lets her notice."""

    def __init__(self) -> None:
        footage = Footage(600, seed=3)
        self._slides = [footage.frame(each.at) for each in footage.happenings if each.kind != "closed"]

    @bea.hookimpl(optionalhook=True)
    def sight_sources(self) -> list[Source]:
        return [Source("slideshow", self._grab, public=True)]

    async def _grab(self, choice: str, width: int) -> Image:
        return self._slides[int(time.time() / _SCENE_SECONDS) % len(self._slides)]


def processor_seconds() -> tuple[float, float]:
    """Of Bea, and of the X server that copies the screen for her."""
    servers = [child for child in psutil.Process().children() if child.name() == "Xvfb"]
    return time.process_time(), sum(sum(server.cpu_times()[:2]) for server in servers)


async def answer_times(her: Harness) -> list[float]:
    """In milliseconds, from a line to the delivery of its answer."""
    numbers = count()
    her.model.otherwise = lambda request: send("test:lobby", f"Answer {next(numbers)}.")
    times = []
    for number in range(_LINES):
        await anyio.sleep(0.5)
        sent, began = len(her.sent), time.perf_counter()
        await her.host.perceive(bea.Perception(f"bea, line {number}", "test:lobby", her.host.owner.author))
        while len(her.sent) == sent:  # noqa: ASYNC110
            await anyio.sleep(0.001)
        times.append(1000 * (time.perf_counter() - began))
    return times


async def measure(name: str, seconds: int, **settings: object) -> None:
    config = {f"skills.sight.{key}": value for key, value in {"public": True, **settings}.items()}
    async with harness("sight", Slideshow, config=config, clock=bea.Clock(), model=ScriptedModel(images=True)) as her:
        await anyio.sleep(15)  # for the text reader to load and read the first frame
        before, calls = processor_seconds(), len(her.model.requests)
        megabytes = []
        for _ in range(4):
            await anyio.sleep(seconds / 4)
            megabytes.append(f"{psutil.Process().memory_info().rss / 1e6:.0f}")
        own, server = (100 * (now - then) / seconds for now, then in zip(processor_seconds(), before, strict=True))
        calls = len(her.model.requests) - calls
        times = await answer_times(her)
    print(f"{name}: {own:.1f}% of a core and {server:.1f}% in the X server, {calls} model calls,", end=" ")
    print(f"{', '.join(megabytes)} MB; an answer takes {statistics.median(times):.1f} ms", end=" ")
    print(f"(p95 {statistics.quantiles(times, n=20)[-1]:.1f})", flush=True)


async def main(seconds: int = 120) -> None:
    with VirtualScreen(1920, 1080) as screen:
        os.environ["DISPLAY"] = screen.display
        await measure("Not watching", seconds // 4, source="monitor", watch=False)
        await measure("A still screen", seconds, source="monitor")
        await measure("A busy screen", seconds, source="slideshow")


if __name__ == "__main__":
    anyio.run(main, *map(int, sys.argv[1:]))
