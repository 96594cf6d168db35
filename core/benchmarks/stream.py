"""A simulated 8-hour stream, beside one turn per batch of lines with no cache.

Chat is a Poisson process that swells and ebbs around the given rate, and one line in 50 names her. A request counts
as cached as far as its messages repeat those of the one before, if that was within five minutes. The baseline
takes a turn whenever a burst ends, with a window of the same size as hers.
"""

import json
import math
import random
import sqlite3
import statistics
from contextlib import closing
from pathlib import Path

import anyio
from _kit import sentence

import bea
from bea.llm import Request
from bea.testing import MovableClock, ScriptedModel, harness, speak

HOURS, CACHE_SECONDS, BURST_SECONDS, LONGEST_BURST = 8, 300, 0.3, 3.0


class Meter:
    """Stands in for the model, and counts what each request would cost."""

    def __init__(self, clock: bea.Clock) -> None:
        self.clock, self.dice = clock, random.Random(2)
        self.calls = self.uncached = self.size = 0
        self.previous: list[object] = []
        self.previous_at = 0.0
        self.repeated_shares: list[float] = []

    def mind(self, request: Request) -> object:
        tools = json.dumps([(tool.name, tool.description, tool.parameters) for tool in request.tools])
        texts = [tools, request.system, *(m.text + "".join(c.arguments for c in m.calls) for m in request.messages)]
        sizes = [len(text) for text in (*texts, request.briefing)]
        same = next(
            (n for n, (a, b) in enumerate(zip(texts, self.previous, strict=False)) if a != b), len(self.previous)
        )
        repeated, self.size = sum(sizes[:same]), sum(sizes) // 4
        if self.size >= 50_000 and same > 2:  # a handoff changes the first message
            self.repeated_shares.append(repeated / sum(sizes))
        warm = self.clock.now() - self.previous_at < CACHE_SECONDS
        self.calls, self.uncached = self.calls + 1, self.uncached + self.size - warm * repeated // 4
        self.previous, self.previous_at = texts, self.clock.now()
        return speak(sentence(self.dice, 20))

    def background(self, request: Request) -> str:
        self.calls, self.uncached = self.calls + 1, self.uncached + len(request.messages[0].text) // 4
        return sentence(self.dice, 1500)


def disk_used(home: Path) -> tuple[int, int]:
    """The bytes of a compact copy of the database, with and without what is stored to rebuild requests."""
    with closing(sqlite3.connect(home / "bea.db")) as db:
        db.execute("VACUUM INTO ?", [str(home / "copy.db")])
    with_requests = (home / "copy.db").stat().st_size
    with closing(sqlite3.connect(home / "copy.db")) as copy:
        copy.executescript("""
            UPDATE events SET data = json_remove(data, '$.request', '$.first_word') WHERE type IN ('step', 'turn');
            DROP TABLE instructions;
            VACUUM;
        """)
    return with_requests, (home / "copy.db").stat().st_size


async def simulate(lines_per_second: float) -> None:
    dice, clock = random.Random(1), MovableClock()
    meter, elapsed, burst_began, lines, batches, baseline_tokens = Meter(clock), 0.0, 0.0, 0, 0, 0
    models = {"model": ScriptedModel(otherwise=meter.mind), "background": ScriptedModel(otherwise=meter.background)}
    async with harness(clock=clock, config={"consciousness.window": BURST_SECONDS}, **models) as her:
        while elapsed < HOURS * 3600:
            gap = dice.expovariate(lines_per_second * (1 + 0.7 * math.sin(elapsed / 600)))
            elapsed, lines = elapsed + gap, lines + 1
            if gap > BURST_SECONDS or elapsed - burst_began > LONGEST_BURST:
                burst_began, batches, baseline_tokens = elapsed, batches + 1, baseline_tokens + meter.size
            await her.advance(gap)
            await her.hear("bea " * (dice.random() < 0.02) + sentence(dice, 8), f"u{dice.randrange(500)}")
            her.model.requests.clear()
            her.events.clear()
        with_requests, without = await anyio.to_thread.run_sync(disk_used, her.home)
    print(f"{lines:,} lines: {meter.calls:,} calls against {batches:,} ({meter.calls / batches:.3f}),", end=" ")
    print(f"{meter.uncached:,} uncached tokens against {baseline_tokens:,} ({meter.uncached / baseline_tokens:.4f})")
    shares = meter.repeated_shares
    print(f"  repeated prefix from 50k tokens on: least {min(shares):.1%}, median {statistics.median(shares):.1%}")
    more = with_requests / without - 1
    print(f"  disk: {with_requests / 1e6:.2f} MB, and {without / 1e6:.2f} MB without the requests ({more:.1%} more)")


if __name__ == "__main__":
    for rate in (0.3, 1.5):
        anyio.run(simulate, rate)
