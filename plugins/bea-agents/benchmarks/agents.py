"""How long she takes to answer a chat line when idle, and with five jobs and a stalled site under way.

The engine and the jobs' processes are real. The models are scripted. It needs bea-search.
"""

import socket
import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import AsyncMock, patch

import anyio

import bea
from bea.llm import Request, ToolCall
from bea.testing import Harness, call, harness, send

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from agents_peer import AgentPeer

JOBS, ROUNDS, LINES = 5, 3, 8
LOADS = {"idle": "", "jobs that report ten steps a second": "busy", "jobs that each want a whole core": "build"}


async def answer_ms(her: Harness, model_seconds: float) -> float:
    async def think(request: Request) -> ToolCall:
        await anyio.sleep(model_seconds)
        return send("test:chat", "Hello!")

    her.model.will(think)
    line = bea.Perception("Bea, hello!", "test:chat", her.host.owner.author, addressed=True)
    began = time.perf_counter()
    await her.host.perceive(line)
    delivered = len(her.sent) + 1
    while len(her.sent) < delivered:  # noqa: ASYNC110
        await anyio.sleep(0.001)
    took = time.perf_counter() - began
    await her.settle()
    return took * 1000


async def one_round(deed: str, model_seconds: float, folder: Path) -> list[float]:
    agent = AgentPeer(folder)
    config = agent.config() | {"trust.waive_approval": ["start_job"]}
    with socket.create_server(("127.0.0.1", 0)) as site:  # it takes a connection, and never answers
        async with harness("agents", "search", config=config, clock=bea.Clock()) as her:
            await answer_ms(her, 0)
            if deed:
                fetch = call("web_fetch", url=f"http://site.test:{site.getsockname()[1]}/")
                her.model.will([*(call("start_job", task=deed) for _ in range(JOBS)), fetch])
                await her.hear("Bea, get to work.")
                await her.until(lambda: len(agent.living()) == JOBS)
                site.settimeout(10)
                stalled, _ = await anyio.to_thread.run_sync(site.accept)
            times = [await answer_ms(her, model_seconds) for _ in range(LINES)]
            if deed:
                ended = [event for event in her.events if event.data.get("kind") == "action"]
                assert (len(agent.living()), ended) == (JOBS, []), "The load did not last."
                stalled.close()
    return times


async def main() -> None:
    for model_seconds in 0.3, 0.0:
        times: dict[str, list[float]] = {load: [] for load in LOADS}
        for _ in range(ROUNDS):
            for load, deed in LOADS.items():
                with tempfile.TemporaryDirectory() as folder:
                    times[load] += await one_round(deed, model_seconds, Path(folder))
        print(f"With a model that takes {model_seconds * 1000:.0f} ms, medians of {ROUNDS * LINES}:")
        for load, each in times.items():
            median, idle = statistics.median(each), statistics.median(times["idle"])
            print(f"  {load}: {median:.1f} ms ({median / idle - 1:+.1%}), slowest {max(each):.0f} ms", flush=True)


if __name__ == "__main__":
    with (  # the loopback site passes for a public one
        patch("bea_search.pages.resolve", AsyncMock(return_value=["127.0.0.1"])),
        patch("bea_search.guard.is_public", lambda address: address == "127.0.0.1"),
    ):
        anyio.run(main)
