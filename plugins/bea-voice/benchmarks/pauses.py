"""The share of mid-sentence pauses that she waits out, and of finished lines that she takes at once.

    python pauses.py [MODEL]    # her default unless one is named

The real detector, recognizer and judge run on a clock that stands still while they work. That is the hardest case: a
slow model would wait a pause out by accident. The baseline is the same with the judge off.
"""

import sys
from statistics import mean

import anyio
from _call import CALLER, PACKET, RATE, Call, calling
from _speech import HELD_OUT, Recording, record

from bea.testing import MovableClock
from bea_voice.audio import to_pcm

TARGET = 0.9
AT_ONCE_SECONDS = 0.8


async def is_taken_by(call: Call, recording: Recording, seconds: float) -> bool:
    before = len(call.events("perception"))
    for start in range(0, round(seconds * RATE), PACKET):
        call.room.hear(CALLER, to_pcm(recording.samples[start : start + PACKET]))
        await call.her.advance(PACKET / RATE)
    taken = len(call.events("perception")) > before
    call.room.leave(CALLER)
    await call.her.advance(5)
    return taken


async def measure(model: str, *, judge: bool, noisy: bool) -> float:
    lines = list(enumerate(HELD_OUT))
    paused = [record(line, number + take, paused=True, noisy=noisy) for number, line in lines for take in (0, 1)]
    whole = [record(line, number, paused=False, noisy=noisy) for number, line in lines]
    settings = {"transcription.model": model, "transcription.language": "en", "turns.judge": judge}
    async with calling(settings, clock=MovableClock(), speaks=False) as call:
        waited = [not await is_taken_by(call, each, each.parts[1][1] + 0.2) for each in paused]
        prompt = [await is_taken_by(call, each, each.end + AT_ONCE_SECONDS) for each in whole]
    print(
        f"judge {'on ' if judge else 'off'} {'noisy' if noisy else 'clean'}: {sum(waited)} of {len(waited)} pauses "
        f"waited out, {sum(prompt)} of {len(prompt)} finished lines taken within {AT_ONCE_SECONDS} s",
        flush=True,
    )
    return mean(waited)


async def main(model: str = "") -> int:
    shares = [await measure(model, judge=True, noisy=noisy) for noisy in (False, True)]
    await measure(model, judge=False, noisy=False)
    return int(min(shares) < TARGET)


if __name__ == "__main__":
    sys.exit(anyio.run(main, *sys.argv[1:]))
