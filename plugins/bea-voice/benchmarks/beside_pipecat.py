"""From the end of speech to first audio, beside pipecat: at once, on the same recordings, with the same delays.

    python beside_pipecat.py [PYTHON]    # one that has pipecat; by default a throwaway environment is made

Each line is played whole and with a pause, half of them in noise. A turn is cut off if the answer begins before the
speaker has finished. Bea's stand-in transcriber gives what Whisper tiny made of that audio, mistakes and all.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

import aiohttp.web
import anyio
import numpy as np
from _call import RATE, Canned, calling
from _speech import HELD_OUT, Recording, record

from bea.llm import Request, ToolCall
from bea.testing import ScriptedModel, speak
from bea_voice.audio import to_pcm, to_wav

PIPECAT = "pipecat-ai==1.15.0"
TARGET = 0.85
DELAYS = {"transcription": 0.15, "first_token": 0.3, "synthesis": 0.1, "rest": 0.3}
BEEP = (0.3 * np.sin(np.arange(RATE // 5) / 8)).astype(np.float32)


def make_environment(folder: Path) -> str:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    python = str(folder / ("Scripts" if os.name == "nt" else "bin") / "python")
    subprocess.run([python, "-m", "pip", "install", "--quiet", PIPECAT], check=True)
    return python


async def transcribe(recordings: list[Recording]) -> list[list[str]]:
    """Each recording, up to the end of each of its parts."""
    settings = {"transcription.model": "openai/whisper-tiny", "transcription.language": "en"}
    async with calling(settings, speaks=False) as call:
        return [
            [
                await call.voice.transcribe(to_wav(each.samples[: round((end + 0.06) * RATE)], RATE))
                for _, _, end in each.parts
            ]
            for each in recordings
        ]


def heard_by(seconds: float, recording: Recording, transcripts: list[str]) -> str:
    """In the middle of a part it is the words so far, closed with a full stop as Whisper would."""
    index = max(0, sum(start + 0.15 < seconds for _, start, _ in recording.parts) - 1)
    if seconds > (end := recording.parts[index][2]) - 0.15:
        return transcripts[index]
    words = transcripts[index].split()
    return " ".join(words[: round(len(words) * (seconds - 0.5) / (end - 0.5))]) + "."


async def run_bea(recordings: list[Recording], transcripts: list[list[str]]) -> list[float | None]:
    number, began = 0, 0.0

    async def transcriber(request: aiohttp.web.BaseRequest) -> aiohttp.web.Response:
        text = heard_by(time.perf_counter() - began, recordings[number], transcripts[number])
        await anyio.sleep(DELAYS["transcription"])
        return aiohttp.web.json_response({"text": text})

    async def think(request: Request) -> ToolCall:
        await anyio.sleep(DELAYS["first_token"])
        return speak("Sure.")

    def answered(seconds: float) -> bool:
        last = call.output[-1][0] - began if call.output else 0
        return recordings[number].end < last < seconds - DELAYS["rest"]

    await (server := aiohttp.web.ServerRunner(aiohttp.web.Server(transcriber))).setup()
    await aiohttp.web.TCPSite(server, "127.0.0.1", 0).start()
    settings = {"transcription.provider": "openai", "transcription.url": f"http://127.0.0.1:{server.addresses[0][1]}"}
    results = []
    async with calling(
        settings, engine=Canned(BEEP, DELAYS["synthesis"]), model=ScriptedModel(otherwise=think)
    ) as call:
        for number in range(len(recordings)):
            call.output.clear()
            began = time.perf_counter()
            await call.play(recordings[number].samples, answered)
            results.append(call.output[0][0] - began if call.output else None)
    await server.cleanup()
    return results


def report(name: str, recordings: list[Recording], answers: list[float | None]) -> tuple[float, int]:
    delays = [1000 * (at - each.end) for each, at in zip(recordings, answers, strict=True) if at is not None]
    waits, cut_off = [delay for delay in delays if delay > 0], sum(delay <= 0 for delay in delays)
    low, middle, high = quantiles(waits)
    print(
        f"{name}: median {middle:.0f} ms (quartiles {low:.0f} and {high:.0f}); of {len(answers)} turns, "
        f"{cut_off} cut off and {answers.count(None)} unanswered after 4 s"
    )
    return median(waits), cut_off


async def main(python: str = "") -> int:
    recordings = [
        record(line, number, paused=paused, noisy=number % 2 == 1)
        for number, line in enumerate(HELD_OUT)
        for paused in (False, True)
    ]
    transcripts = await transcribe(recordings)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "plan.json").write_text(json.dumps({**DELAYS, "ends": [each.end for each in recordings]}))
        for number, each in enumerate(recordings):
            (folder / f"{number}.pcm").write_bytes(to_pcm(each.samples))
        command = [python or make_environment(folder / "env"), str(Path(__file__).with_name("_pipecat.py")), scratch]
        async with await anyio.open_process(command, stderr=None) as pipecat:
            ours = await run_bea(recordings, transcripts)
            assert pipecat.stdout
            theirs = json.loads(b"".join([piece async for piece in pipecat.stdout]))
    (our_median, our_cuts), (their_median, their_cuts) = (
        report("Bea", recordings, ours),
        report(PIPECAT, recordings, theirs),
    )
    print(f"Ratio {our_median / their_median:.2f}, for a target of {TARGET}")
    return int(our_median > TARGET * their_median or our_cuts > their_cuts)


if __name__ == "__main__":
    sys.exit(anyio.run(main, *sys.argv[1:]))
