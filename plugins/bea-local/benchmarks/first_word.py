"""Time to her first word, beside the same model called with a JSON schema. Usage: first_word.py [MODEL]"""

import statistics
import sys
import time

import anyio

import bea
from bea.llm import CallDelta, Request
from bea.testing import ScriptedModel, harness, speak
from bea_local.files.store import Store
from bea_local.llama import Llama, Slot
from bea_local.prompting.whole import acting
from bea_local.settings import LocalSettings, default_model, default_threads
from bea_local.writer import Writer

LINES = ("Hi, who are you?", "I had a long day.", "Name a bird.", "Do you like music?", "Good night!")


class Stopwatch:
    """Stops at the first character of the message, in a stream of `speak` arguments."""

    def __init__(self) -> None:
        self._began, self._written, self.seconds = time.perf_counter(), "", 0.0

    async def on_text(self, text: str) -> None:
        self._written += text
        if not self.seconds and self._written.partition('"message"')[2].strip(':" \n'):
            self.seconds = time.perf_counter() - self._began

    async def on_delta(self, delta: CallDelta) -> None:
        await self.on_text(delta.arguments)


async def compact(llama: Llama, host: bea.Host, request: Request, watch: Stopwatch) -> None:
    await Writer(llama, host).complete(request, watch.on_delta)


async def json_schema(llama: Llama, host: bea.Host, request: Request, watch: Stopwatch) -> None:
    schema = next(tool.parameters for tool in request.tools if tool.name == "speak")
    prompt = {"messages": acting(request)["messages"], "json_schema": schema, "max_tokens": 30}
    await llama.write(Slot.TALK, prompt, watch.on_text)


async def main(name: str) -> None:
    async with harness(model=ScriptedModel(otherwise=speak("Good to hear."), context_tokens=4096)) as her:
        for line in LINES:
            await her.hear(line)
        file = await Store(LocalSettings(), her.host).gguf(name)
        llama = await anyio.to_thread.run_sync(Llama, file, 4096, default_threads())
        for way in (compact, json_schema):
            seconds = []
            for request in her.model.requests:
                watch = Stopwatch()
                await way(llama, her.host, request, watch)
                seconds.append(watch.seconds)
            print(f"{name}, {way.__name__}: first word after {statistics.median(seconds[1:]):.2f} s (median)")
        await llama.close()


if __name__ == "__main__":
    anyio.run(main, sys.argv[1] if len(sys.argv) > 1 else default_model())
