"""From passing a line to its first sound, with the real Piper voice, beside the same lines with review off."""

import statistics
import time

import anyio

import bea
from bea.testing import harness
from bea_review.queue import Queue

LINES = 20
RATE = 48_000
PACKET = RATE // 50
VOICE = {"engines": ["piper"], "outputs": ["call"], "silences.fill": False}


async def measure(*, reviewed: bool) -> list[float]:
    config = {f"skills.voice.{key}": value for key, value in VOICE.items()}
    config |= {"skills.review.mode": "manual", "skills.review.enabled": reviewed}
    sounds: list[float] = []
    waits = []
    async with harness("voice", "review", config=config, clock=bea.Clock()) as her, anyio.create_task_group() as tasks:
        while not (voice := (await her.host.call("voice_service")).get("voice")):
            pass
        room = voice.open_room("call:1", rate=RATE, listens=False)
        await her.until(lambda: voice.audible, timeout=900)

        async def listen() -> None:
            async for pcm in room.stream(PACKET):
                if pcm and any(pcm):
                    sounds.append(time.perf_counter())

        tasks.start_soon(listen)
        queue = Queue(her.host_of("review"))
        for number in range(LINES):
            sounds.clear()
            began = time.perf_counter()
            await her.host.say(f"Thank you so much for the {number + 2} euros, that is really kind of you.")
            if reviewed:
                await anyio.sleep(2)  # a moderator reads it
                began = time.perf_counter()
                await queue.pass_(await queue.find("next"))
            await her.until(lambda: sounds)
            waits.append(sounds[0] - began)
            her.host.interrupt()
            await anyio.sleep(0.3)
        room.close()
    return waits


async def main() -> None:
    for label, reviewed in (("Review off, from the words", False), ("Review on, from the pass", True)):
        waits = await measure(reviewed=reviewed)
        print(f"{label}: median {statistics.median(waits) * 1000:.0f} ms, slowest {max(waits) * 1000:.0f} ms")


if __name__ == "__main__":
    anyio.run(main)
