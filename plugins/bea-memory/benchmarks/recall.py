"""The share of LoCoMo's evidence lines in the top 10, through `bea memory import` and `bea memory search`.

    python recall.py FOLDER    # with NAME.lines.jsonl and NAME.questions.jsonl; or set BEA_LOCOMO

The ranking's weights were fitted on conv-26, conv-41 and conv-42. Any other conversation is held out.
The baseline, in the same run, is the cosine of the same model's vectors alone, each line embedded as "Name: text".
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import mean
from typing import Any

import anyio
import platformdirs

from bea.testing import harness, run_bea
from bea_memory.index.embedder import Embedder
from bea_memory.settings import ENGLISH

TARGET = 0.82
FITTED_ON = ("conv-26", "conv-41", "conv-42")


def rows(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def shares(questions: list[Any], found: list[list[str]]) -> list[float]:
    evidence = [set(question["evidence"]) for question in questions]
    return [len(wanted & set(ids)) / len(wanted) for wanted, ids in zip(evidence, found, strict=True)]


def by_bea(lines: Path, asked: list[str]) -> list[list[str]]:
    with tempfile.TemporaryDirectory() as home:
        run_bea(Path(home), "memory", "import", lines, plugins="memory", timeout=600).check_returncode()
        done = run_bea(Path(home), "memory", "search", "-", "--json", plugins="memory", input="\n".join(asked))
    done.check_returncode()
    return [[item["id"] for item in json.loads(line)] for line in done.stdout.splitlines()]


def by_vectors(embedder: Embedder, lines: list[Any], asked: list[str]) -> list[list[str]]:
    cosines = embedder.embed(asked) @ embedder.embed([f"{line['author']}: {line['text']}" for line in lines]).T
    return [[lines[place]["id"] for place in row.argsort()[-10:]] for row in cosines]


async def load(embedder: Embedder) -> None:
    async with harness() as her:
        await embedder.load(her.host)


def main(folder: str) -> int:
    if not (files := sorted(Path(folder).glob("*.lines.jsonl")) if folder else []):
        print("Skipped: give a folder of LoCoMo conversations, or set BEA_LOCOMO.")
        return 0
    embedder = Embedder(ENGLISH, platformdirs.user_cache_path("bea", appauthor=False) / "embeddings", Path())
    anyio.run(load, embedder)
    results: dict[str, tuple[list[float], list[float]]] = {}
    for file in files:
        name = file.name.removesuffix(".lines.jsonl")
        questions = rows(file.with_name(f"{name}.questions.jsonl"))
        asked = [" ".join(question["question"].split()) for question in questions]
        ours, plain = shares(questions, by_bea(file, asked)), shares(questions, by_vectors(embedder, rows(file), asked))
        for group in (name, "fitted on" if name in FITTED_ON else "held out", "all"):
            before = results.pop(group, ([], []))
            results[group] = (before[0] + ours, before[1] + plain)
        print(f"{name} is done.", file=sys.stderr)
    for group, (ours, plain) in sorted(results.items()):
        print(f"{group:10} {len(ours):4} questions   Bea {mean(ours):.3f}   vectors alone {mean(plain):.3f}")
    return int(mean(results["all"][0]) < TARGET)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1] if sys.argv[1:] else os.environ.get("BEA_LOCOMO", "")))
