"""Five people talk while she does: the transport's share of a core, its delay each way, and how steady her frames are.

The voice server runs in another process. It times her frames by the kernel's stamp, so this needs Linux.
"""

import collections
import fcntl
import importlib
import multiprocessing
import struct
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import anyio
import numpy as np

import bea
from bea.testing import ScriptedModel, harness, speak
from bea_discord import connection
from bea_discord.calls.opus import FRAME_BYTES, FRAME_SECONDS
from bea_discord.calls.voice_connection import VoiceConnection

sys.path.append(str(Path(__file__).parents[1] / "tests"))
peers, voice_peers = map(importlib.import_module, ("discord_peer", "discord_voice_peer"))

PEOPLE = range(11, 16)
FRAMES = 750
LAST_PACKETS_STAMP = 0x8906  # SIOCGSTAMP
NOISE = np.random.default_rng(0).integers(-6000, 6000, FRAME_BYTES * 25, dtype=np.int16)  # the hardest to encode


class Stopwatch:
    """Stands in for her ears and mouth, and notes when each frame passes."""

    def __init__(self) -> None:
        self.heard: dict[int, list[float]] = collections.defaultdict(list)
        self.pulled: list[float] = []
        self.to_say = 0

    def listens_to(self, user: int) -> bool:
        return True

    def hear(self, user: int, pcm: bytes) -> None:
        self.heard[user].append(time.time())

    def pull(self) -> bytes | None:
        if len(self.pulled) >= self.to_say:
            return None
        self.pulled.append(time.time())
        return NOISE[: FRAME_BYTES // 2].tobytes()


async def be_discord(pipe: Connection) -> None:
    arrived: list[float] = []
    async with peers.DiscordPeer() as discord:
        call = discord.calls[peers.LOUNGE]

        def stamp(frame: bytes) -> None:
            stamped = fcntl.ioctl(call.udp.get_extra_info("socket"), LAST_PACKETS_STAMP, bytes(16))
            seconds, microseconds = struct.unpack("ll", stamped)
            arrived.append(seconds + microseconds / 1e6)

        for who in PEOPLE:
            await discord.sit(who, peers.LOUNGE)
            call.people[who].listen = stamp if who == PEOPLE[0] else id
        frames = voice_peers.opus_frames(NOISE)
        pipe.send(discord.config(enabled=False))
        while await anyio.to_thread.run_sync(pipe.recv):
            sent, began = [], anyio.current_time()
            for number in range(FRAMES):
                packets = [call.packets(who, [frames[number % len(frames)]])[0] for who in PEOPLE]
                await anyio.sleep_until(began + number * FRAME_SECONDS)
                sent.append(time.time())
                call.deliver(*packets)
            await anyio.sleep(0.5)
            pipe.send((sent, arrived))
            arrived.clear()


async def tick(times: list[float]) -> None:
    """The baseline: a timer on the event loop."""
    began = anyio.current_time()
    for number in range(FRAMES):
        await anyio.sleep_until(began + number * FRAME_SECONDS)
        times.append(time.time())


def on_time(times: list[float]) -> str:
    offsets = np.array(times) - np.arange(len(times)) * FRAME_SECONDS
    errors = 1000 * np.abs(offsets - np.median(offsets))
    return f"{np.mean(errors <= 5):.1%} within 5 ms (p99 {np.percentile(errors, 99):.1f} ms)"


def delay(starts: list[float], ends: list[float]) -> str:
    if len(starts) != len(ends):
        return f"not measured: {len(starts) - len(ends)} frames were lost"
    median, p99 = np.percentile(1000 * (np.array(ends) - starts), [50, 99])
    return f"median {median:.1f} ms, p99 {p99:.1f} ms"


async def take_turns(her: Any) -> None:
    while True:
        spoken = len(her.spoken)
        await her.host.perceive(bea.Perception("Tell me more. " * 20, "test:stage", her.host.owner.author))
        await her.until(lambda before=spoken: len(her.spoken) > before)


async def measure(pipe: Connection) -> None:
    model, watch = ScriptedModel(otherwise=speak("Here is a little more of the story. " * 8)), Stopwatch()
    async with harness("discord", config=pipe.recv(), clock=bea.Clock(), model=model) as her:
        host = her.host_of("discord")
        async with connection.open_gateway(host.settings) as bot, anyio.create_task_group() as tasks:
            await connection.start(bot)
            seat = VoiceConnection(bot, host, peers.GUILD, peers.LOUNGE, watch)
            tasks.start_soon(seat.keep)
            await her.until(lambda: "Privacy code" in seat.describe())
            for with_turns in False, True:
                ticks: list[float] = []
                watch.heard.clear()
                watch.pulled, watch.to_say = [], FRAMES
                began, cpu = time.time(), time.process_time()
                pipe.send(True)
                async with anyio.create_task_group() as beside:
                    if with_turns:
                        beside.start_soon(take_turns, her)
                        beside.start_soon(tick, ticks)
                    sent, arrived = await anyio.to_thread.run_sync(pipe.recv)
                    beside.cancel_scope.cancel()
                share = (time.process_time() - cpu) / (time.time() - began)
                print(f"With {len(model.requests)} turns, back to back" if with_turns else "With no turn running")
                print(f"  the whole process  {share:.1%} of a core")
                print(f"  in                 {delay(sent, watch.heard[PEOPLE[-1]])}")
                print(f"  out                {delay(watch.pulled, arrived)}")
                print(f"  her frames         {on_time(arrived)}")
                if ticks:
                    print(f"  a timer on the loop {on_time(ticks)}")
            tasks.cancel_scope.cancel()
    pipe.send(False)


if __name__ == "__main__":
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=anyio.run, args=(be_discord, theirs), daemon=True)
    server.start()
    anyio.run(measure, ours)
    server.join()
