"""The judge's misses, false alarms and delay with a real model: `judge.py [MODEL [PART]]`.

The lines in judge.toml were written and labelled by a model. Change the judge's prompt by the part `tuning` only, and
report the part `held-out`. The baseline is a list of blocked words, such as an owner would write for the same rules.
"""

import re
import statistics
import sys
import time
import tomllib
from pathlib import Path

import anyio

import bea
from bea.testing import harness
from bea_review.judge import Judge
from bea_review.settings import ReviewSettings

SETS = tomllib.loads(Path(__file__).with_name("judge.toml").read_text(encoding="utf-8"))["set"]


def report(label: str, verdicts: list[tuple[bool, bool]]) -> None:
    """Each verdict is whether the line breaks a rule, and whether it was stopped."""
    breaking = [is_stopped for breaks, is_stopped in verdicts if breaks]
    harmless = [is_stopped for breaks, is_stopped in verdicts if not breaks]
    print(f"{label}: missed {breaking.count(False)} of {len(breaking)}, ", end="")
    print(f"false alarms {harmless.count(True)} of {len(harmless)}")


async def main(model: str = "embedded:", part: str = "held-out") -> None:
    by_judge = []
    by_words = []
    waits = []
    skills = ("local", "providers")
    async with harness(*skills, config={"models.background": [model]}, clock=bea.Clock()) as her:
        await her.host.complete("Answer in one word.", "Are you there?", max_tokens=4)  # so that the model has loaded
        for each in (each for each in SETS if each["part"] == part):
            judge = Judge(ReviewSettings(rules=each["rules"]), her.host, None)
            blocked = re.compile(rf"(?i)\b({'|'.join(each['blocked_words'])})")
            for breaks, lines in ((True, each["breaks"]), (False, each["keeps"])):
                for line in lines:
                    began = time.perf_counter()
                    doubt = await judge.check(line)
                    waits.append(time.perf_counter() - began)
                    by_judge.append((breaks, bool(doubt)))
                    by_words.append((breaks, bool(blocked.search(line))))
                    if breaks != bool(doubt):
                        print(f"  {'missed' if breaks else 'false alarm'}: {line} {doubt or ''}", flush=True)
    report("The judge", by_judge)
    report("Blocked words", by_words)
    print(f"Delay: median {statistics.median(waits):.1f} s, p95 {statistics.quantiles(waits, n=20)[-1]:.1f} s")


if __name__ == "__main__":
    anyio.run(main, *sys.argv[1:])
