"""Answering a request with a loaded model: in one pass, or for a small model in several easy ones."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

import anyio

import bea
from bea.llm import OnDelta, Reply, Request, Usage
from bea_local.llama import Llama, Slot, Written
from bea_local.progress import showing
from bea_local.prompting.calls import CallReader
from bea_local.prompting.choosing import actions, choosing, what_was_asked
from bea_local.prompting.grammar import SAYING
from bea_local.prompting.talking import answers_due, talking
from bea_local.prompting.whole import acting, plain_text


class Writer:
    def __init__(self, llama: Llama, host: bea.Host) -> None:
        self._llama = llama
        self._host = host
        self._turn = anyio.Lock()
        self._chore = anyio.CancelScope()
        self._waiting = 0

    async def close(self) -> None:
        await self._llama.close()

    async def warm(self, request: Request) -> None:
        if not self._in_steps(request):
            prompts = {Slot.TALK: acting(request)}
        else:
            prompts = {Slot.TALK: talking(request, answers_due(request)[0])}
            if tools := actions(request):
                prompts[Slot.CHOICE] = choosing(tools, "")
        for slot, prompt in prompts.items():
            await self._write(slot, prompt | {"max_tokens": 1}, _discard)

    async def complete(self, request: Request, on_delta: OnDelta) -> Reply:
        if not request.tools:
            return await self._do_chore(request)
        self._waiting += 1
        self._chore.cancel()
        try:
            async with self._turn:
                return await self._act(request, on_delta)
        finally:
            self._waiting -= 1

    def _in_steps(self, request: Request) -> bool:
        names = {tool.name for tool in request.tools}
        return self._llama.small and names >= {"speak", *request.answer_by.values()}

    async def _act(self, request: Request, on_delta: OnDelta) -> Reply:
        reader, passes = CallReader(request.tools), []

        async def on_text(text: str) -> None:
            for delta in reader.feed(text):
                await on_delta(delta)

        async def write(slot: Slot, prompt: Mapping[str, Any]) -> bool:
            """False if it ran out of tokens in the middle of a call."""
            passes.append(await self._write(slot, prompt, on_text))
            if reader.unfinished in SAYING and reader.in_text and self._in_steps(request):
                await on_text('…")')  # asked again, a small model would only ramble again
            whole = not reader.unfinished
            reader.abandon()
            return whole

        whole = True
        if not self._in_steps(request):
            whole = await write(Slot.TALK, acting(request))
        else:
            if (tools := actions(request)) and (asked := what_was_asked(request)):
                whole = await write(Slot.CHOICE, choosing(tools, asked))
            for answer in [] if reader.calls else answers_due(request):
                whole = whole and await write(Slot.TALK, talking(request, answer))
        return Reply(calls=tuple(reader.calls), usage=_usage(passes), truncated=not whole)

    async def _do_chore(self, request: Request) -> Reply:
        """It gives way to anyone who waits for her, and then starts again."""
        pieces: list[str] = []

        async def on_text(text: str) -> None:
            pieces.append(text)

        while True:
            async with self._turn:  # first come, first served, so this goes to the back of the queue
                if not self._waiting:
                    pieces.clear()
                    with anyio.CancelScope() as self._chore:
                        written = await self._write(Slot.CHORE, plain_text(request), on_text)
                        return Reply(
                            "".join(pieces).strip(), usage=written.usage, truncated=written.truncated
                        )

    async def _write(
        self, slot: Slot, prompt: Mapping[str, Any], on_text: Callable[[str], Awaitable[None]]
    ) -> Written:
        with showing(self._host, "Reading the conversation") as advance:
            return await self._llama.write(slot, prompt, on_text, advance)


async def _discard(text: str) -> None:
    pass


def _usage(passes: Sequence[Written]) -> Usage:
    """The input is that of the longest pass: the engine sizes her window by it."""
    longest = max((each.usage for each in passes), key=lambda usage: usage.input_tokens)
    output = sum(each.usage.output_tokens for each in passes)
    return Usage(longest.input_tokens, output, longest.cached_tokens, usd=0.0)
