"""2,000 chat lines a second for a minute through the socket of a real `bea`, beside a client that only pongs."""

import asyncio
import json
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

from bea.testing import ModelServer, Process, call

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from twitch_peer import CHANNEL, TwitchPeer

RATE, SECONDS, FRAMES_PER_SECOND = 2000, 60, 100
BARE_CLIENT = f"""
import sys
from websockets.sync.client import connect
with connect(sys.argv[1]) as socket:
    socket.send("JOIN #{CHANNEL}")
    for frame in socket:
        for line in frame.split("\\r\\n"):
            if line.startswith("PING"):
                socket.send("PONG" + line[4:])
"""


async def flood(twitch: TwitchPeer, process: psutil.Process, seconds: int) -> dict[str, float]:
    """Returns when each line that names her was sent."""
    while not twitch.joins:  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    named, pongs, memory = {}, [], []
    began, cpu = time.perf_counter(), sum(process.cpu_times()[:2])

    async def ping(word: str) -> None:
        sent = time.perf_counter()
        await twitch.send(f"PING :{word}")
        while f"PONG :{word}" not in twitch.received:  # noqa: ASYNC110
            await asyncio.sleep(0.002)
        pongs.append(time.perf_counter() - sent)

    async with asyncio.timeout(seconds * 3), asyncio.TaskGroup() as pings:
        for frame in range(seconds * FRAMES_PER_SECOND):
            size = RATE // FRAMES_PER_SECOND
            lines = [
                twitch.line(f"that was a great play {frame}", f"u{(frame * size + n) % 9000}") for n in range(size)
            ]
            if frame % (10 * FRAMES_PER_SECOND) == 500:
                lines[0] = twitch.line(text := f"bea, question {frame}?", f"asker{frame}")
                named[text] = time.perf_counter()
            await twitch.send(*lines)
            if frame % FRAMES_PER_SECOND == 0:
                pings.create_task(ping(f"p{frame}"))
                memory.append(process.memory_info().rss / 1e6)
            await asyncio.sleep(began + (frame + 1) / FRAMES_PER_SECOND - time.perf_counter())
    took = time.perf_counter() - began
    print(f"  {seconds * RATE:,} lines in {took:.1f} s, at {(sum(process.cpu_times()[:2]) - cpu) / took:.0%} of a core")
    print(f"  {len(pongs)} pongs: median {statistics.median(pongs) * 1000:.0f} ms, most {max(pongs) * 1000:.0f} ms")
    print(f"  memory {memory[len(memory) // 3]:.0f} MB after a third, {memory[-1]:.0f} MB at the end")
    return named


async def main(server: ModelServer, home: Path) -> None:
    print("bare client")
    async with TwitchPeer() as twitch:
        bare = await asyncio.create_subprocess_exec(
            sys.executable, "-c", BARE_CLIENT, twitch.config()["skills.twitch.irc_url"]
        )
        await flood(twitch, psutil.Process(bare.pid), 10)
        bare.kill()
        await bare.wait()
    print("Bea")
    async with TwitchPeer() as twitch:
        settings = {key.rpartition(".")[2]: value for key, value in twitch.config(enabled=True).items()}
        server.configure(home, skills={"twitch": settings}, consciousness={})
        with Process(home, plugins="twitch") as bea:
            named = await flood(twitch, psutil.Process(bea.popen.pid), SECONDS)
            await asyncio.to_thread(bea.finish)
    with closing(sqlite3.connect(home / "bea.db")) as db:
        print(f"  {db.execute('SELECT count(*) FROM events WHERE type = ?', ['perception']).fetchone()[0]:,} stored")
    requests = list(zip(server.arrivals, map(json.dumps, server.requests), strict=True))
    following = [next((at - sent, text in body) for at, body in requests if at > sent) for text, sent in named.items()]
    waits, found = zip(*following, strict=True)
    print(f"  {sum(found)} of {len(found)} lines that name her were in the next request, within {max(waits):.2f} s")


if __name__ == "__main__":
    with ModelServer(lambda body: call("stay_silent")) as server, tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(server, Path(folder)))
