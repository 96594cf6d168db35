"""A real engine with the voice on, and a call into it."""

import contextlib
import time
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any

import anyio
import attrs

import bea
from bea.testing import Harness, ScriptedModel, harness
from bea_voice import Room, VoiceService
from bea_voice.audio import HEARING_RATE as RATE
from bea_voice.audio import Samples, from_pcm, to_pcm

CALLER = bea.Author("call", "1", "Ana", bea.Trust.OWNER)
PACKET = RATE // 50


@attrs.define
class Call:
    her: Harness
    voice: VoiceService
    room: Room
    output: list[tuple[float, Samples | None]] = attrs.Factory(list)
    """Each 20 ms that she played and when, with None where she fell silent."""

    def events(self, kind: str) -> list[bea.Event]:
        return [event for event in self.her.events if event.type == kind]

    async def play(self, samples: Samples, enough: Callable[[float], object] = lambda seconds: False) -> float:
        """In real time, each packet once it is over, as a microphone gives it. Returns when it began."""
        began = time.perf_counter()
        for start in range(0, len(samples), PACKET):
            await anyio.sleep(max(0, began + (start + PACKET) / RATE - time.perf_counter()))
            self.room.hear(CALLER, to_pcm(samples[start : start + PACKET]))
            if enough(start / RATE):
                break
        return began

    async def record(self) -> None:
        async for pcm in self.room.stream(PACKET):
            self.output.append((time.perf_counter(), from_pcm(pcm) if pcm else None))


@contextlib.asynccontextmanager
async def calling(
    settings: Mapping[str, Any],
    *,
    model: ScriptedModel | None = None,
    clock: bea.Clock | None = None,
    speaks: bool = True,
) -> AsyncIterator[Call]:
    usual = {"outputs": ["call"], "silences.fill": False}
    config = {f"skills.voice.{key}": value for key, value in {**usual, **settings}.items()}
    async with harness("voice", config=config, model=model, clock=clock or bea.Clock()) as her:
        while not (voice := (await her.host.call("voice_service")).get("voice")):
            pass
        call = Call(her, voice, voice.open_room("call:1", rate=RATE, speaks=speaks))
        await her.until(lambda: call.events("voice.listening") and voice.audible == speaks, timeout=900)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(call.record)
            yield call
            call.room.close()
