"""What the engine adds to a bare openai-SDK call, how that grows, and what she costs when idle.

Each side is a process that takes a line on stdin, calls the same loopback server, and prints the first clause.
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import psutil
from _kit import fill_window, percentiles

from bea.testing import ModelServer, Process, run_bea, speak

TURNS = 200
BARE = """
import asyncio, sys, openai
async def main():
    client = openai.AsyncOpenAI(base_url=sys.argv[1], api_key="none")
    while line := sys.stdin.readline():
        said = ""
        messages = [{"role": "user", "content": line}]
        async for chunk in await client.chat.completions.create(model="test", messages=messages, stream=True):
            for call in chunk.choices[0].delta.tool_calls or ():
                before, said = said, said + call.function.arguments
                if ". " in said and ". " not in before:
                    print("clause", flush=True)
        print("turn", flush=True)
asyncio.run(main())
"""


def measure(server: ModelServer, tell: Callable[[], object], expect: Callable[[str], object]) -> list[list[float]]:
    """Seconds from the line to its request, and from the first clause's last token to the clause."""
    to_request, to_clause = [], []
    for _ in range(TURNS + 5):
        server.requests.clear()
        server.departures.clear()
        began = time.perf_counter()
        tell()
        expect("clause")
        heard = time.perf_counter()
        expect("turn")
        to_request.append(server.arrivals[-1] - began)
        to_clause.append(heard - next(at for at, chunk in server.departures if ". " in chunk))
        time.sleep(0.02)
    return [to_request[5:], to_clause[5:]]


def bare(server: ModelServer) -> list[list[float]]:
    command = [sys.executable, "-c", BARE, server.url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        return measure(server, lambda: process.stdin.write(b"hi\n"), lambda kind: process.stdout.readline())


def engine(server: ModelServer, home: Path) -> tuple[list[list[float]], float]:
    server.configure(home, consciousness={"window": 0, "context_max_tokens": 500_000})
    began = time.perf_counter()
    with Process(home) as bea:
        bea.tell("hi")
        bea.expect("turn")
        first = server.arrivals[-1] - began
        return measure(server, lambda: bea.tell("hi"), bea.expect), first


def add_history(home: Path, events: int) -> None:
    run_bea(home, "log")
    data = json.dumps({"kind": "chat", "trust": 0, "priority": 0.3, "reason": "ambient", "pending": False})
    rows = ((1e9 + n, str(n), f"stdio:u{n % 999}", f"u{n % 999}", f"chatter number {n}", data) for n in range(events))
    with closing(sqlite3.connect(home / "bea.db")) as db, db:
        values = "NULL, ?, 'perception', 'stdio:lobby', ?, 'public', ?, ?, 0, 0, '', NULL, ?, ?"
        db.executemany(f"INSERT INTO events VALUES ({values})", rows)


def idle(server: ModelServer, home: Path, seconds: float = 30) -> str:
    server.configure(home)
    with Process(home) as bea:
        bea.tell("hi")
        bea.expect("turn")
        time.sleep(5)
        process = psutil.Process(bea.popen.pid)
        return f"{process.cpu_percent(seconds):.2f}% of a core, {process.memory_info().rss / 1e6:.0f} MB"


def main() -> None:
    with (
        ModelServer(lambda body: speak("Hi. Nice to see you."), chunk_seconds=0.004) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        baseline = [percentiles(span) for span in bare(server)]
        print(
            "bare SDK: to request {:.1f} / {:.1f} ms, to clause {:.2f} / {:.2f} ms (median / p95)".format(
                *baseline[0], *baseline[1]
            )
        )
        for tokens, events in ((0, 0), (120_000, 100_000), (120_000, 1_000_000)):
            home = Path(folder, str(events))
            add_history(home, events)
            fill_window(home, tokens)
            spans, first = engine(server, home)
            added = [
                ours - theirs
                for span, base in zip(spans, baseline, strict=True)
                for ours, theirs in zip(percentiles(span), base, strict=True)
            ]
            print(
                f"{tokens:,} tokens, {events:,} events: launch to first request {first:.2f} s;",
                "added to request {:.1f} / {:.1f} ms, to clause {:.2f} / {:.2f} ms".format(*added),
            )
        print("idle:", idle(server, Path(folder, "idle")))


if __name__ == "__main__":
    main()
