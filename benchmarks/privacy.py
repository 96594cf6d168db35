"""The proof of strict privacy at length, with every skill that stores or briefs text: `privacy.py [STEPS [SEED]]`."""

import gc
import sys
import time
from collections import Counter
from pathlib import Path

import hypothesis
from hypothesis.stateful import invariant, precondition, run_state_machine_as_test

from bea.llm import Request

ROOT = Path(__file__).parents[1]
sys.path += [str(folder) for folder in (ROOT / "tests", *ROOT.glob("bea-*/tests"), ROOT / "plugins/bea-agents/tests")]
from test_privacy_of_skills import EverySkill  # noqa: E402

STEPS = 100_000
_STEPS_A_HOME = 100
_HOMES_A_ROUND = 10
_STEPS_BETWEEN_SLOW_RULES = 6

totals: Counter[str] = Counter()
now_and_then = precondition(lambda machine: machine.steps % _STEPS_BETWEEN_SLOW_RULES == 0)


class Counted(EverySkill):
    """Counts what was checked. The four rules that cost ten times the others may be drawn only now and then."""

    restart = now_and_then(EverySkill.restart)
    wait = now_and_then(EverySkill.wait)
    fill_the_window = now_and_then(EverySkill.fill_the_window)
    start_a_job_and_name_a_place_under_shared = now_and_then(EverySkill.start_a_job_and_name_a_place_under_shared)

    def __init__(self) -> None:
        self.steps = -1  # Hypothesis also checks the invariants before the first step
        super().__init__()

    @invariant()
    def count(self) -> None:
        self.steps += 1

    def teardown(self) -> None:
        totals.update(steps=max(0, self.steps), homes=1)
        super().teardown()

    def markers(self, request: Request) -> str:
        totals["requests"] += 1
        return super().markers(request)

    def _start(self) -> None:
        totals["starts"] += 1
        super()._start()


class InPlainChat(Counted):
    """The same, with a model that is too small for tools."""

    plain_chat = True


def main(steps: int = STEPS, seed: int = 0) -> None:
    """Every fourth round is in plain chat. A leak ends it with the steps that led there."""
    began, rounds = time.monotonic(), 0
    gc.set_threshold(50_000)
    while totals["steps"] < steps:
        machine = InPlainChat if rounds % 4 == 1 else Counted
        settings = hypothesis.settings(
            machine.TestCase.settings,
            max_examples=max(2, min(_HOMES_A_ROUND, (steps - totals["steps"]) // _STEPS_A_HOME)),
            stateful_step_count=_STEPS_A_HOME,
            derandomize=False,
            phases=["generate"],  # shrinking a leak takes many minutes
        )
        run_state_machine_as_test(hypothesis.seed(f"{seed} {rounds}")(machine), settings=settings)
        rounds += 1
        gc.collect()
        counts = ", ".join(f"{count:,} {name}" for name, count in totals.most_common())
        print(f"{counts}; no leak; {time.monotonic() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
