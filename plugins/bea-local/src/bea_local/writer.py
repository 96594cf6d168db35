"""Answering requests with a loaded model, one at a time. A turn goes before background work."""

from collections.abc import Sequence
from typing import Any

import anyio
import attrs

import bea
from bea.llm import ModelError, OnText, Reply, Request
from bea_local.llama import Llama, Slot
from bea_local.progress import showing
from bea_local.prompt_cache import PromptCache

_SLOTS = {"talk": Slot.TALK, "choice": Slot.CHOICE, "fit": Slot.FIT, "joining": Slot.JOINING}
_SAVE_SECONDS = 3.5  # a skill has five to close
_PAUSE_AFTER_TURN_SECONDS = 0.5  # a turn's prompts come in quick succession
# SmolLM3's template puts today's date first, unless it is told this. Each midnight would void the whole cache.
_OWN_SYSTEM_TEXT = "/system_override"


class Writer:
    """Gives each thread of requests its slot."""

    def __init__(self, llama: Llama, cache: PromptCache, host: bea.Host) -> None:
        self.llama = llama
        self.cache = cache
        self._host = host
        self._queue = anyio.Lock()
        self._background = anyio.CancelScope()
        self._turns_waiting = 0

    async def restore(self) -> None:
        for slot in _SLOTS.values():
            await self.cache.restore(self.llama, slot)

    async def close(self) -> None:
        with anyio.move_on_after(_SAVE_SECONDS):
            await self.cache.save(self.llama)
        await self.llama.close()

    async def warm(self, request: Request) -> None:
        await self.write(attrs.evolve(request, max_tokens=1), _ignore)

    async def write(self, request: Request, on_text: OnText) -> Reply:
        if request.thread not in _SLOTS:
            reply = await self._write_in_background(request)
            await on_text(reply.text)
            return reply
        self._turns_waiting += 1
        self._background.cancel()
        try:
            async with self._queue:
                return await self._write_in_slot(_SLOTS[request.thread], request, on_text)
        finally:
            self._turns_waiting -= 1

    async def _write_in_slot(self, slot: Slot, request: Request, on_text: OnText) -> Reply:
        self.cache.note_use(slot)
        with showing(self._host, "Reading the conversation") as advance:
            try:
                reply = await self.llama.write(slot, self._prompt(request), on_text, advance)
            except ModelError as error:
                if not (request.schema and error.fault == "refused"):
                    raise
                # A tool's schema may be one that llama.cpp can make no grammar of.
                reply = await self.llama.write(slot, self._prompt(attrs.evolve(request, schema=None)), on_text, advance)
        await self.cache.save_if_missing(self.llama, slot)
        return reply

    async def _write_in_background(self, request: Request) -> Reply:
        """It gives way to anyone who waits for her, and then goes on from what it has read."""
        # A small model that writes at length falls into loops.
        prompt = self._prompt(request) | {"dry_multiplier": 0.8, "dry_allowed_length": 8}
        if request.messages and request.messages[-1].images:
            last = request.messages[-1]
            prompt |= await anyio.to_thread.run_sync(_about_pictures, last.text, last.images)
        while True:
            async with self._queue:  # first come, first served, so another try goes to the back
                if not self._turns_waiting:
                    with anyio.CancelScope() as self._background:
                        return await self.llama.write(Slot.BACKGROUND, prompt, _ignore, None)
            await anyio.sleep(_PAUSE_AFTER_TURN_SECONDS)

    def _prompt(self, request: Request) -> dict[str, Any]:
        system = request.system
        if _OWN_SYSTEM_TEXT in self.llama.chat_template:
            system += _OWN_SYSTEM_TEXT
        turns = [{"role": message.role, "content": message.text} for message in request.messages]
        prompt = {"messages": [{"role": "system", "content": system}, *turns], "max_tokens": request.max_tokens}
        if request.temperature is not None:
            prompt["temperature"] = request.temperature
        if request.schema:
            prompt["response_format"] = {"type": "json_schema", "json_schema": {"schema": request.schema}}
        return prompt


def _about_pictures(question: str, images: Sequence[bea.Image]) -> dict[str, Any]:
    """With no system text, which a model this small would repeat."""
    from bea_local.pictures import as_data_url

    pictures = [{"type": "image_url", "image_url": {"url": as_data_url(image)}} for image in images]
    return {
        "messages": [{"role": "user", "content": [*pictures, {"type": "text", "text": question}]}],
        "temperature": 0,
    }


async def _ignore(text: str) -> None:
    """Only the whole reply is wanted."""
