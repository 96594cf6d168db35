"""What she notices of ten minutes of footage, how soon, and with how many pictures: `noticing.py [SEED [MINUTES]]`.

The real watcher and text reader run on it. Waiting is skipped, and each glance takes as long as it really does.
The baseline is a screenshot every five seconds, which notices whatever it happens to catch, at its next tick.
"""

import statistics
import sys
import time

import anyio
from _footage import Footage
from PIL.Image import Image
from rapidfuzz import fuzz

import bea
from bea.testing import ScriptedModel, harness
from bea_sight import Source

IN_TIME_SECONDS = 2.0
TIMER_SECONDS = 5.0


class SkippingClock(bea.Clock):
    """Real time, plus the waits that were skipped, less the time that drawing the footage took."""

    skipped = 0.0

    def now(self) -> float:
        return time.time() + self.skipped


async def main(seed: int = 3, minutes: int = 10) -> None:
    seconds = minutes * 60
    footage = Footage(seconds, seed)
    clock = SkippingClock()
    config = {"skills.sight.watch": False, "consciousness.enabled": False}
    async with harness("sight", config=config, clock=clock, model=ScriptedModel(images=True)) as her:
        sight = her.skill("sight")._sight
        await sight.eyes.reader.load()
        began = clock.now()

        async def grab(choice: str, width: int) -> Image:
            at = clock.now()
            frame = footage.frame(at - began)
            frame = frame.resize((width, width * 9 // 16), 0)
            clock.skipped -= clock.now() - at
            return frame

        source = Source("footage", grab, public=True)
        busy_seconds = 0.0
        while clock.now() < began + seconds:
            before = clock.now()
            await sight.watcher.glance(source)
            busy_seconds += clock.now() - before
            clock.skipped += max(0.05, before + 1 / source.per_second - clock.now())
        told = await her.journal("perception")

    events = [each for each in footage.happenings if each.kind != "closed"]
    delays = []
    unexplained = list(told)
    for event, end in zip(events, [*(each.at for each in events[1:]), seconds], strict=True):
        meanwhile = [line for line in told if event.at <= line.ts - began < end]
        about_it = [line for line in meanwhile if fuzz.partial_ratio(event.text or "scene", line.text) >= 85]
        if about_it:
            unexplained.remove(about_it[0])
        delays.append(about_it[0].ts - began - event.at if about_it else float("inf"))
        if delays[-1] > IN_TIME_SECONDS:
            print(f"  {event.kind} at {event.at:.0f} s: {delays[-1]:.1f} s")
    in_time = sum(delay <= IN_TIME_SECONDS for delay in delays)
    by_timer = sum(-event.at % TIMER_SECONDS <= IN_TIME_SECONDS for event in events)
    print(f"Watching: {in_time} of {len(events)} within 2 s (median {statistics.median(delays):.1f} s),", end=" ")
    print(f"{sum(line.image_count for line in told)} pictures, {len(unexplained)} other perceptions,", end=" ")
    print(f"busy for {busy_seconds / seconds:.0%} of the time")
    print(f"A timer: {by_timer} of {len(events)} within 2 s, {seconds / TIMER_SECONDS:.0f} pictures")
    for line in unexplained:
        print(f"  other, at {line.ts - began:.0f} s: {line.text[:100]}")


if __name__ == "__main__":
    anyio.run(main, *map(int, sys.argv[1:]))
