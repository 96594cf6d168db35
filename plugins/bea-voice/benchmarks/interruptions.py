"""From the start of an interruption until her output is quieter, and until it is silent, in real time.

She holds one note, so that her volume can be read off the output. The baseline is ProjectBEA's thresholds.
"""

import sys
from statistics import median
from typing import Any

import anyio
import numpy as np
from _call import RATE, Canned, calling
from _speech import HELD_OUT, record

QUIETER_MS, SILENT_MS = 250, 1000
NOTE = (0.3 * np.sin(np.arange(20 * RATE) / 8)).astype(np.float32)


async def measure(name: str, lines: list[str], settings: dict[str, Any]) -> tuple[float, float]:
    recordings = [record(line, number, paused=False, noisy=number % 2 == 1) for number, line in enumerate(lines)]
    quieter, silent = [], []
    async with calling({"transcription.model": "openai/whisper-tiny", **settings}, engine=Canned(NOTE)) as call:
        for recording in recordings:
            call.output.clear()
            await call.her.host.say("Laaa.")
            await call.her.until(lambda: call.output)
            began = await call.play(recording.samples, lambda seconds: call.output[-1][1] is None)
            began += recording.parts[0][1]
            lowered = (at for at, sound in call.output if sound is None or sound.std() < NOTE.std() / 2)
            quieter.append(1000 * (next(lowered) - began))
            silent.append(1000 * (call.output[-1][0] - began))
            heard = len(call.events("perception"))
            with anyio.move_on_after(5):
                await call.her.until(lambda heard=heard: len(call.events("perception")) > heard)
    for what, spans, target in (("6 dB down", quieter, QUIETER_MS), ("silent", silent, SILENT_MS)):
        within = f"{sum(span <= target for span in spans)} of {len(spans)} within {target} ms"
        print(f"{name}: {what} after {median(spans):.0f} ms, at worst {max(spans):.0f}; {within}", flush=True)
    return median(quieter), median(silent)


async def main() -> int:
    quieter, silent = await measure("Defaults", HELD_OUT[:20], {})
    await measure(
        "400 and 4000 ms", HELD_OUT[:5], {"turns.duck_threshold_ms": 400, "turns.interrupt_threshold_ms": 4000}
    )
    return int(quieter > QUIETER_MS or silent > SILENT_MS)


if __name__ == "__main__":
    sys.exit(anyio.run(main))
