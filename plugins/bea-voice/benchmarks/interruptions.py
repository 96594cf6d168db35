"""Talking over her on loudspeakers, through PulseAudio, with her own voice in the microphone. It needs pulseaudio.

The time runs from when the person's first sound is given to PulseAudio until she lowers her voice, and until she stops.
So it includes PulseAudio's and the microphone's buffers, and the loudspeaker's comes on top. Half are in noise.
The baseline is the same without the echo canceller.
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import anyio
from _speech import HELD_OUT, record

import bea
from bea.testing import Harness, harness
from bea_voice import VoiceService
from bea_voice.audio import HEARING_RATE as RATE

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from pulse_peer import LiveRoom, Pulse

QUIETER_MS, SILENT_MS = 250, 1000
STORY = (
    "Once upon a time there was a dragon who lived under a very tall mountain. Nobody ever came to see him. "
    "So one day he packed a bag and walked down to the village. The baker gave him a bun."
)
_LEAD_IN_SECONDS = 0.5  # of a recording


def count(her: Harness, kind: str) -> int:
    return sum(event.type == kind for event in her.events)


async def interrupt(her: Harness, room: LiveRoom, number: int) -> tuple[float, float]:
    floor = (await her.host.find(VoiceService))._public_floor
    recording = record(HELD_OUT[number], number, paused=False, noisy=number % 2 == 1)
    await her.host.say(STORY)
    await her.until(lambda: floor.is_hers)
    await anyio.sleep(0.5 + 0.07 * number)
    began = room.say(recording.samples[: round((recording.end + 0.2) * RATE)]) + _LEAD_IN_SECONDS
    await anyio.sleep(began - time.perf_counter())
    await her.until(lambda: floor._ducking or not floor.playback)
    quieter = time.perf_counter() - began
    await her.until(lambda: not floor.playback, timeout=30)
    silent = time.perf_counter() - began
    await anyio.sleep(began + recording.end - _LEAD_IN_SECONDS - time.perf_counter())
    await her.until(lambda: floor.is_quiet)
    return 1000 * quieter, 1000 * silent


async def measure(name: str, room: LiveRoom, times: int, *, cancels: bool) -> None:
    settings = {"listen": True, "cancel_echo": cancels, "engines": ["piper"], "silences.fill": False}
    config = {"language": "en"} | {f"skills.voice.{key}": value for key, value in settings.items()}
    async with harness("voice", config=config, clock=bea.Clock()) as her:
        await her.until(lambda: count(her, "voice.listening"), timeout=900)
        await her.host.say(STORY)
        floor, looks, lowered = (await her.host.find(VoiceService))._public_floor, 0, 0
        while not count(her, "voice.end"):
            await anyio.sleep(0.02)
            looks, lowered = looks + 1, lowered + bool(floor._ducking)
        await anyio.sleep(2)
        mistaken = count(her, "perception")
        print(f"{name}: her echo made {mistaken} lines, and lowered her voice {lowered / looks:.0%} of the time")
        quieter, silent = zip(*[await interrupt(her, room, number) for number in range(times)], strict=True)
        heard = [event.text for event in her.events if event.type == "perception"]
    for what, spans, target in (("quieter", quieter, QUIETER_MS), ("silent", silent, SILENT_MS)):
        within = f"{sum(span <= target for span in spans)} of {len(spans)} within {target} ms"
        print(f"  {what} after {median(spans):.0f} ms, at worst {max(spans):.0f}; {within}", flush=True)
    hers = [text for text in heard if any(word in text.lower() for word in ("dragon", "mountain", "upon a time"))]
    print(f"  {len(hers)} of the {len(heard)} lines that she heard had words of her own")


async def main(times: int = 20, baseline_times: int = 5) -> None:
    with tempfile.TemporaryDirectory() as folder, (pulse := Pulse(folder)).plugged_in():
        os.environ.update(pulse.variables)
        with LiveRoom(pulse).sounding() as room:
            await measure("With the canceller", room, times, cancels=True)
            if baseline_times:
                await measure("Without it", room, baseline_times, cancels=False)


if __name__ == "__main__":
    anyio.run(main, *map(int, sys.argv[1:]))
