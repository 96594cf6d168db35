"""5,000 chat lines a second for a minute through `bea --stdio`, and her top rate beside bare SQLite."""

import json
import random
import sqlite3
import tempfile
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import psutil
from _kit import sentence

import bea
from bea.testing import ModelServer, Process, call

RATE, SECONDS, BURST = 5000, 60, 100_000
dice = random.Random(1)


def lines(start: int, count: int) -> list[dict[str, str]]:
    return [
        {"id": str(n), "conversation": "stdio:lobby", "author": f"u{n % 20_000}", "text": sentence(dice)}
        for n in range(start, start + count)
    ]


def pour(process: Process, batch: list[dict[str, str]]) -> None:
    process.popen.stdin.write("".join(json.dumps(line) + "\n" for line in batch).encode())
    process.popen.stdin.flush()


def stored(home: Path) -> int:
    with closing(sqlite3.connect(home / "bea.db")) as db:
        return db.execute("SELECT count(*) FROM events WHERE type = 'perception'").fetchone()[0]


def newest_frame(body: dict) -> str:
    return next(text for m in reversed(body["messages"]) if "[PERCEPTIONS]" in (text := str(m["content"])))


def steady(server: ModelServer, home: Path) -> None:
    memory, named = [], []
    with Process(home) as process:
        process.tell("hi")
        process.expect("turn")
        began = time.perf_counter()
        for tick in range(SECONDS * 50):
            time.sleep(max(0.0, began + tick / 50 - time.perf_counter()))
            pour(process, lines(tick * RATE // 50, RATE // 50))
            if tick in (300, 2900):
                process.tell(f"bea, marker {tick}", author="ana", conversation="stdio:lobby")
                named.append((f"marker {tick}", time.perf_counter()))
            if tick % 500 == 499:
                memory.append(round(psutil.Process(process.popen.pid).memory_info().rss / 1e6))
        took = time.perf_counter() - began
        process.finish()
    frames = list(zip(server.arrivals, map(newest_frame, server.requests), strict=True))[1:]
    acknowledged = sum(event["type"] == "ack" for event in process.events)
    print(f"sent {RATE * SECONDS + 3:,} in {took:.1f} s; acknowledged {acknowledged:,}; stored {stored(home):,}")
    print(f"MB every 10 s: {memory}; largest frame {max(bea.estimate_tokens(text) for _, text in frames):,} tokens")
    gaps = [round(at - before, 1) for (before, _), (at, text) in pairwise(frames) if "marker" not in text]
    print(f"seconds from the turn before to each ambient turn: {gaps}")
    for marker, sent in named:
        at, text = next(frame for frame in frames if frame[0] > sent)
        print(f"her name was in the next request: {marker in text}, after {(at - sent) * 1000:.0f} ms")


def top_rate(home: Path) -> None:
    batch = lines(0, BURST)
    with Process(home) as process:
        process.tell("hi")
        process.expect("turn")
        began = time.perf_counter()
        pour(process, batch)
        for _ in range(BURST):
            process.expect("ack")
        ours = BURST / (time.perf_counter() - began)
    with closing(sqlite3.connect(home / "bare.db")) as db:
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t (a, b, c, d)")
        began = time.perf_counter()
        for start in range(0, BURST, 100):
            with db:
                db.executemany("INSERT INTO t VALUES (:id, :conversation, :author, :text)", batch[start : start + 100])
        theirs = BURST / (time.perf_counter() - began)
    print(
        f"top rate {ours:,.0f} lines a second; bare inserts in batches of 100: {theirs:,.0f}; ratio {ours / theirs:.2f}"
    )


if __name__ == "__main__":
    with ModelServer(lambda body: call("stay_silent")) as server, tempfile.TemporaryDirectory() as folder:
        for name in ("steady", "top"):
            server.configure(Path(folder, name), attention={"quiet_hours": []}, consciousness={})
        steady(server, Path(folder, "steady"))
        top_rate(Path(folder, "top"))
