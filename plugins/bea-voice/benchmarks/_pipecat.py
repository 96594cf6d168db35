"""pipecat's side of beside_pipecat.py, run by the Python that has it. What is not set here is its default.

It reads the plan from the folder that it is given, and prints how many ms after each recording it answered.
"""

import asyncio
import json
import sys
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import numpy as np
from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.piper.tts import PiperTTSService
from pipecat.services.stt_service import SegmentedSTTService
from pipecat.services.whisper.stt import WhisperSTTService
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.workers.runner import WorkerRunner

from bea_voice.audio import from_pcm
from bea_voice.recognizers.moonshine import Moonshine

RATE, PACKET = 16_000, 640
WAV_HEADER = 44
QUIET = bytes(8 * 2 * RATE)
FOLDER = Path(sys.argv[1])
PLAN = json.loads((FOLDER / "plan.json").read_bytes())
played: list[float] = []


class BeasRecognizer(SegmentedSTTService):
    def __init__(self) -> None:
        super().__init__()
        self._model = Moonshine("base", None, None)
        self._model.open(*PLAN["moonshine"])

    async def run_stt(self, audio: bytes) -> AsyncIterator[Any]:
        transcript = await asyncio.to_thread(self._model.recognize, from_pcm(audio[WAV_HEADER:]), ())
        yield frames.TranscriptionFrame(transcript.text, "caller", "")


def recognizer() -> Any:
    if sys.argv[2] == "moonshine":
        return BeasRecognizer()
    return WhisperSTTService(settings=WhisperSTTService.Settings(model=PLAN["whisper"]), compute_type="int8")


class Mind(FrameProcessor):
    async def process_frame(self, frame: Any, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if not isinstance(frame, frames.LLMContextFrame):
            await self.push_frame(frame, direction)
            return
        await self.push_frame(frames.LLMFullResponseStartFrame())
        await asyncio.sleep(PLAN["first_token"])
        await self.push_frame(frames.LLMTextFrame(PLAN["answer"]))
        await self.push_frame(frames.LLMFullResponseEndFrame())


class Microphone(BaseInputTransport):
    async def start(self, frame: Any) -> None:
        await super().start(frame)
        await self.set_transport_ready(frame)


class Loudspeaker(BaseOutputTransport):
    async def start(self, frame: Any) -> None:
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def write_audio_frame(self, frame: Any) -> bool:
        if np.abs(np.frombuffer(frame.audio, "<i2")).max() > 130:
            played.append(time.perf_counter())
        await asyncio.sleep(len(frame.audio) / 2 / RATE)
        return True


async def main() -> None:
    logger.remove()
    logger.add(sys.stderr, level="CRITICAL")
    transport = TransportParams(audio_in_enabled=True, audio_out_enabled=True)
    turns = LLMContextAggregatorPair(
        LLMContext(), user_params=LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
    )
    microphone, file = Microphone(transport), Path(PLAN["voice"])
    voice = PiperTTSService(settings=PiperTTSService.Settings(voice=file.stem), download_dir=file.parent)
    parts = [microphone, recognizer(), turns.user(), Mind(), voice, Loudspeaker(transport), turns.assistant()]
    rates = PipelineParams(audio_in_sample_rate=RATE, audio_out_sample_rate=RATE)
    worker, started = PipelineWorker(Pipeline(parts), params=rates, enable_rtvi=False), asyncio.Event()
    worker.add_event_handler("on_pipeline_started", lambda worker, frame: started.set())
    await (runner := WorkerRunner()).add_workers(worker)
    running = asyncio.create_task(runner.run())
    await started.wait()
    results = []
    for number, end in enumerate(PLAN["ends"]):
        pcm, began = (FOLDER / f"{number}.pcm").read_bytes() + QUIET, time.perf_counter()
        played.clear()
        for start in range(0, len(pcm), PACKET):
            await asyncio.sleep(began + (start + PACKET) / 2 / RATE - time.perf_counter())
            await microphone.push_audio_frame(frames.InputAudioRawFrame(pcm[start : start + PACKET], RATE, 1))
            if played and began + end < played[-1] < time.perf_counter() - 0.3:
                break
        results.append(1000 * (played[0] - began - end) if played else None)
    print(json.dumps(results), flush=True)
    await worker.cancel()
    await running


asyncio.run(main())
