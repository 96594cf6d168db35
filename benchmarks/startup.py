"""With every skill installed but off, beside the bare core: `bea plugins list`, and the time to the first request."""

import json
import statistics
import tempfile
import time
from importlib import metadata
from pathlib import Path

from bea.testing import ModelServer, Process, run_bea

RUNS = 9
BUILT_IN = ("bea", "bea-providers", "bea-setup")


def first_request(server: ModelServer, home: Path, plugins: str) -> float:
    began = time.perf_counter()
    with Process(home, plugins=plugins) as bea:
        bea.tell("hi")
        bea.expect("turn")
    return server.arrivals[-1] - began


def listing(server: ModelServer, home: Path, plugins: str) -> float:
    began = time.perf_counter()
    json.loads(run_bea(home, "plugins", "list", "--json", plugins=plugins).stdout)
    return time.perf_counter() - began


def main(server: ModelServer, home: Path) -> None:
    names = [point.name for point in metadata.entry_points(group="bea.plugins") if point.dist.name not in BUILT_IN]
    server.configure(home, skills={name: {"enabled": False} for name in names})
    for measure in (listing, first_request):
        pairs = [(measure(server, home, ""), measure(server, home, ",".join(names))) for _ in range(RUNS)]
        bare, full = (statistics.median(column) for column in zip(*pairs, strict=True))
        print(f"{measure.__name__}: {bare:.2f} s bare, {full:.2f} s with {len(names)} off ({full / bare:.2f} times)")


if __name__ == "__main__":
    with ModelServer() as server, tempfile.TemporaryDirectory() as folder:
        main(server, Path(folder))
