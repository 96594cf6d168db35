"""Answering a request with a loaded model: in one pass, or for a small model in several easy ones."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import anyio
import attrs

import bea
from bea.llm import OnDelta, Reply, Request, Usage
from bea_local.llama import Llama, Slot
from bea_local.progress import showing
from bea_local.prompting.calls import CallReader
from bea_local.prompting.choosing import choosing, mood_chosen, new_lines
from bea_local.prompting.talking import Answer, answers_due, talking
from bea_local.prompting.whole import acting, plain_text

OnText = Callable[[str], Awaitable[None]]


class Writer:
    def __init__(self, llama: Llama, host: bea.Host) -> None:
        self._llama = llama
        self._host = host
        self._queue = anyio.Lock()
        self._chore = anyio.CancelScope()
        self._turns_waiting = 0

    async def close(self) -> None:
        await self._llama.close()

    async def warm(self, request: Request) -> None:
        if self._in_steps(request):
            prompts = {Slot.CHOICE: choosing(request, []), Slot.TALK: talking(request, Answer("", ()))}
        else:
            prompts = {Slot.TALK: acting(request)}
        for slot, prompt in prompts.items():
            await _Draft(self._llama, self._host).write(slot, prompt | {"max_tokens": 1})

    async def complete(self, request: Request, on_delta: OnDelta) -> Reply:
        if not request.tools:
            return await self._do_chore(request)
        self._turns_waiting += 1
        self._chore.cancel()
        try:
            async with self._queue:
                return await self._act(request, on_delta)
        finally:
            self._turns_waiting -= 1

    def _in_steps(self, request: Request) -> bool:
        return self._llama.small and any(tool.name == "speak" for tool in request.tools)

    async def _act(self, request: Request, on_delta: OnDelta) -> Reply:
        reader, draft = CallReader(request.tools), _Draft(self._llama, self._host)

        async def emit(text: str) -> None:
            for delta in reader.feed(text):
                await on_delta(delta)

        if self._in_steps(request):
            lines = new_lines(request)
            choice = await draft.write(Slot.CHOICE, choosing(request, lines)) if lines else ""
            if (mood := mood_chosen(request, choice) if choice else "neutral") is None:
                await emit(choice)
            else:
                for answer in answers_due(request):
                    await draft.say(talking(request, answer), answer.opening(mood), emit)
        else:
            await draft.write(Slot.TALK, acting(request), emit)
        truncated = not reader.finish()
        return Reply(calls=tuple(reader.calls), usage=draft.usage, truncated=truncated)

    async def _do_chore(self, request: Request) -> Reply:
        """It gives way to anyone who waits for her, and then starts again."""
        while True:
            async with self._queue:  # first come, first served, so another try goes to the back
                if not self._turns_waiting:
                    with anyio.CancelScope() as self._chore:
                        draft = _Draft(self._llama, self._host)
                        text = await draft.write(Slot.CHORE, plain_text(request))
                        return Reply(text.strip(), usage=draft.usage, truncated=draft.truncated)


@attrs.define
class _Draft:
    """The passes that make up one reply."""

    _llama: Llama
    _host: bea.Host
    usage: Usage = attrs.Factory(Usage)
    """Its input is the longest pass's, because the engine sizes her window by it."""
    truncated: bool = False

    async def write(self, slot: Slot, prompt: Mapping[str, Any], on_text: OnText | None = None) -> str:
        pieces = []

        async def gather(text: str) -> None:
            pieces.append(text)
            if on_text:
                await on_text(text)

        with showing(self._host, "Reading the conversation") as advance:
            reading = None if slot is Slot.CHORE else advance  # nobody waits for a chore
            usage, self.truncated = await self._llama.write(slot, prompt, gather, reading)
        longest = max(self.usage, usage, key=lambda each: each.input_tokens)
        self.usage = attrs.evolve(longest, output_tokens=self.usage.output_tokens + usage.output_tokens)
        return "".join(pieces)

    async def say(self, prompt: Mapping[str, Any], opening: str, emit: OnText) -> None:
        """Emit a call whose last argument is the quotation that the model writes."""
        quotes = 0

        async def from_the_quote(text: str) -> None:
            nonlocal quotes
            if quotes or '"' in text:
                await emit(text if quotes else opening + text[text.index('"') :])
            quotes += text.count('"')

        await self.write(Slot.TALK, prompt, from_the_quote)
        if quotes:  # out of tokens, she trails off: asked again, a small model would only ramble again
            await emit('…")' if quotes == 1 else ")")
