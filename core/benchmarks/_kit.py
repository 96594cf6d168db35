"""What the core's benchmarks share."""

import random
import statistics
from pathlib import Path

import anyio

from bea import Clock
from bea.testing import ScriptedModel, harness, speak

_WORDS = "the a my your cat game stream build today really think about never maybe great weird where cook rain".split()


def sentence(dice: random.Random, words: int = 12) -> str:
    return " ".join(dice.choices(_WORDS, k=words))


def percentiles(seconds: list[float]) -> tuple[float, float]:
    """The median and p95, in milliseconds."""
    return statistics.median(seconds) * 1000, statistics.quantiles(seconds, n=20)[-1] * 1000


def fill_window(home: Path, tokens: int) -> None:
    """By a real conversation of short lines."""

    async def talk() -> None:
        dice = random.Random(1)
        model = ScriptedModel(otherwise=lambda request: speak(sentence(dice, 20)))
        config = {"consciousness.context_max_tokens": 500_000}
        async with harness(home=home, model=model, clock=Clock(), config=config) as her:
            while (await her.host.owner.status()).window_tokens < tokens:
                await her.hear(sentence(dice, 30))
                model.requests.clear()

    anyio.run(talk)
