"""How long a line waits before the model is asked: with no memory, with memory at rest, and while it indexes.

    python turns.py

A real `bea --stdio` has 20,000 imported lines, none of them embedded yet. Each question recalls some of them.
"""

import json
import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from bea.testing import ModelServer, Process, run_bea

SKILLS = "memory,social_memory,dream"
THINGS = ("cat", "bike", "garden", "guitar", "sister", "exam", "holiday", "kitchen", "boat", "job", "flat", "novel")
BACKLOG, AT_REST, TURNS = 20_000, 1000, 60
MOST_EXTRA_MS = 50  # over memory at rest, at p95


def waits(lines: int, skills: str, ready: str) -> list[float]:
    """In milliseconds, from when the log shows `ready`."""
    pick = random.Random(1).sample
    said = ("My {} is near the {}, and the {} was new on day {}".format(*pick(THINGS, 3), n) for n in range(lines))
    history = "\n".join(json.dumps({"author": f"viewer{n % 200}", "text": text}) for n, text in enumerate(said))
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
        server.configure(home := Path(folder), skills={"memory": {"embedding_model": "none"}})
        run_bea(home, "memory", "import", "-", plugins=SKILLS, input=history).check_returncode()
        server.configure(home)
        with Process(home, plugins=skills) as her:
            deadline, measured = time.monotonic() + 120, []
            while ready not in her.log and time.monotonic() < deadline:
                time.sleep(0.1)
            for _ in range(TURNS + 3):
                began, asked = time.perf_counter(), len(server.arrivals)
                her.tell("who spoke of a {} and a {}?".format(*pick(THINGS, 2)))
                her.expect("turn")
                measured.append((server.arrivals[asked] - began) * 1000)
                time.sleep(0.05)
            if lines == BACKLOG and "Embedding memories: done" in her.log:
                raise SystemExit("The indexing ended before the turns did. Raise BACKLOG.")
    return measured[3:]


def main() -> int:
    cases = {
        "no memory": (1, "", ""),
        "at rest": (AT_REST, SKILLS, "Embedding memories: done"),
        "indexing": (BACKLOG, SKILLS, "Embedding memories"),
    }
    p95 = {}
    for name, case in cases.items():
        measured = waits(*case)
        p95[name] = quantiles(measured, n=20)[-1]
        print(f"{name:10} p50 {median(measured):5.1f} ms   p95 {p95[name]:5.1f} ms", flush=True)
    return int(p95["indexing"] - p95["at rest"] > MOST_EXTRA_MS)


if __name__ == "__main__":
    sys.exit(main())
