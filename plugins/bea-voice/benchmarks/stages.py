"""From the end of speech to her first audio with the real local models, by the stages that each turn records.

    python stages.py [WHISPER_MODEL [ENGINE]]    # small and piper by default

Her mind is scripted, with its first token after 300 ms.
"""

import sys
from statistics import median

import anyio
from _call import calling
from _speech import HELD_OUT, record

from bea.llm import Request, ToolCall
from bea.testing import ScriptedModel, speak
from bea_voice.audio import HEARING_RATE, silence

STAGES = ("transcribed", "turn_over", "first_clause", "synthesized", "first_audio")


async def think(request: Request) -> ToolCall:
    await anyio.sleep(0.3)
    return speak("Let me think about that.")


async def main(model: str = "small", engine: str = "piper") -> None:
    recordings = [record(line, number, paused=False, noisy=False) for number, line in enumerate(HELD_OUT[:10])]
    settings = {"transcription.model": model, "engines": [engine]}
    async with calling(settings, model=ScriptedModel(otherwise=think)) as call:
        for count, recording in enumerate(recordings):

            def answered(seconds: float, count: int = count) -> bool:
                return len(call.events("voice.end")) > count

            await call.play(recording.samples, answered)
            await call.play(silence(30 * HEARING_RATE), answered)
        timings = [event.data for event in call.events("voice.timing")]
    print(f"{model} and {engine}, median ms since the end of speech over {len(timings)} turns:")
    print(", ".join(f"{stage} {median(timing[stage] for timing in timings):.0f}" for stage in STAGES))


if __name__ == "__main__":
    anyio.run(main, *sys.argv[1:])
