"""From the end of speech to first audio, with real models, beside pipecat on the same recordings in real time.

    python beside_pipecat.py [TURNS [PYTHON]]    # one that has pipecat and bea-voice; by default it is made

The language model is scripted, with its first token after 300 ms. Every other line is in noise. After Bea, pipecat
runs twice: with its own Whisper service on Whisper base, and with Bea's recognizer. Both times it has its own Piper
service with Bea's voice, and its default turn detection. With 0 as PYTHON, only Bea runs.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median, quantiles

import anyio
import psutil
from _call import RATE, Call, calling
from _speech import HELD_OUT, VOICES, Recording, record, voice_file

from bea.llm import Request, ToolCall
from bea.testing import ScriptedModel, harness, speak
from bea_voice.audio import silence, to_pcm
from bea_voice.recognizers import moonshine
from bea_voice.recognizers.convert import WHISPER, fetch_converted

PIPECAT = "pipecat-ai[whisper,piper]==1.15.0"
ANSWER = "Let me think about that."
FIRST_TOKEN_SECONDS = 0.3
STAGES = ("transcribed", "turn_over", "first_clause", "synthesized")
ROOT = Path(__file__).parents[3]


def make_environment(folder: Path) -> str:
    uv = os.environ.get("UV", "uv")
    subprocess.run([uv, "venv", "--quiet", folder], check=True)
    python = str(folder / ("Scripts" if os.name == "nt" else "bin") / "python")
    subprocess.run(
        [uv, "pip", "install", "--quiet", "--python", python, PIPECAT, ROOT / "plugins/bea-voice"], check=True
    )
    return python


async def think(request: Request) -> ToolCall:
    await anyio.sleep(FIRST_TOKEN_SECONDS)
    return speak(ANSWER)


async def wait_for_her(call: Call, recording: Recording) -> float:
    """In milliseconds, until her first sound leaves the room."""
    lines = len(call.events("voice.end"))
    call.output.clear()
    began = await call.play(recording.samples, lambda seconds: len(call.events("voice.end")) > lines)
    await call.play(silence(30 * RATE), lambda seconds: len(call.events("voice.end")) > lines)
    return 1000 * (call.output[0][0] - began - recording.end)


async def run_bea(recordings: list[Recording]) -> list[float]:
    waits, megabytes = [], []
    async with calling({}, model=ScriptedModel(otherwise=think)) as call:
        for recording in recordings:
            waits.append(await wait_for_her(call, recording))
            await anyio.sleep(0.2)
            megabytes.append(psutil.Process().memory_info().rss / 1e6)
        timings = [event.data for event in call.events("voice.timing")]
    stages = ", ".join(f"{stage} {median(timing[stage] for timing in timings):.0f}" for stage in STAGES)
    print(f"Bea, with {timings[0]['engine']}: {stages} ms; {median(megabytes):.0f} MB, at most {max(megabytes):.0f}")
    return waits


async def write_plan(folder: Path, recordings: list[Recording]) -> None:
    async with harness() as her:
        whisper = await fetch_converted(her.host, "openai/whisper-base", WHISPER)
        ours = [await her.host.download("onnx-community/moonshine-base-ONNX", file) for file in moonshine.FILES]
    plan = {"whisper": whisper, "moonshine": ours, "voice": voice_file(VOICES[0]), "answer": ANSWER}
    plan |= {"first_token": FIRST_TOKEN_SECONDS, "ends": [each.end for each in recordings]}
    (folder / "plan.json").write_text(json.dumps(plan, default=str))
    for number, each in enumerate(recordings):
        (folder / f"{number}.pcm").write_bytes(to_pcm(each.samples))


def report(name: str, answers: list[float | None]) -> float:
    waits = [wait for wait in answers if wait is not None and wait > 0]
    spread = f"median {median(waits):.0f} ms, p90 {quantiles(waits, n=10)[-1]:.0f}"
    print(f"{name}: {spread}; {len(answers) - len(waits)} of {len(answers)} cut off or unanswered", flush=True)
    return median(waits)


async def main(turns: str = "30", python: str = "") -> None:
    lines = enumerate(HELD_OUT[: int(turns)])
    recordings = [record(line, number, paused=False, noisy=number % 2 == 1) for number, line in lines]
    ours = report("Bea", list(await run_bea(recordings)))
    if python == "0":
        return
    with tempfile.TemporaryDirectory() as scratch:
        await write_plan(Path(scratch), recordings)
        python = python or make_environment(Path(scratch, "env"))
        for recognizer in ("whisper", "moonshine"):
            command = [python, str(Path(__file__).with_name("_pipecat.py")), scratch, recognizer]
            answers = json.loads((await anyio.run_process(command, stderr=None)).stdout)
            print(f"  Bea takes {ours / report(f'pipecat with {recognizer}', answers):.2f} of that")


if __name__ == "__main__":
    anyio.run(main, *sys.argv[1:])
