"""llama.cpp, in this process and off the event loop."""

import enum
import math
import secrets
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

import anyio
import xllamacpp  # type: ignore[import-untyped]
from anyio import from_thread, to_thread

import bea
from bea.llm import ModelError, Usage
from bea_local.progress import Advance

_SIDE_TOKENS = 1024  # so that the other slots do not push a full conversation out of the cache
_LONG_READ_TOKENS = 400
_SMALL_BELOW_BYTES = 2_000_000_000


class Slot(enum.IntEnum):
    """Each remembers its last prompt, so that only what is new is read."""

    TALK = 0
    CHOICE = 1
    CHORE = 2


class Llama:
    def __init__(self, file: Path, context_tokens: int, threads: int) -> None:
        """It blocks."""
        self.small = _read_through(file) < _SMALL_BELOW_BYTES and "-of-" not in file.name
        try:
            self._server = xllamacpp.Server(_parameters(file, context_tokens, threads))
        except RuntimeError:
            raise bea.BeaError(
                f"llama.cpp could not load {file}. If it is damaged, delete it and download it again; "
                "if memory is short, lower skills.local.context_tokens; if it is new, upgrade xllamacpp."
            ) from None
        self.address: str = self._server.listening_address
        self._busy = anyio.Lock()

    async def close(self) -> None:
        async with self._busy:
            self._server = None

    async def write(
        self,
        slot: Slot,
        body: Mapping[str, Any],
        on_text: Callable[[str], Awaitable[None]],
        reading: Advance | None = None,
    ) -> tuple[Usage, bool]:
        """Its usage, and whether it ran out of tokens. Cancelling stops it at the next token or batch."""
        body = {
            **body,
            "id_slot": int(slot),
            "stream": True,
            "stream_options": {"include_usage": True},
            "return_progress": True,
            "reasoning_format": "none",
            "chat_template_kwargs": {"enable_thinking": False},
        }
        usage, finish = Usage(), None
        send, receive = anyio.create_memory_object_stream[dict[str, Any]](math.inf)  # max_tokens bounds it

        def hand_over(chunk: dict[str, Any]) -> bool:
            try:
                from_thread.check_cancelled()
                from_thread.run_sync(send.send_nowait, chunk)
            except BaseException:  # nothing may be raised into C++; True stops the model
                return True
            return False

        async def generate() -> None:
            with send:
                await to_thread.run_sync(self._run, body, hand_over)

        failure = None
        async with self._busy, receive, anyio.create_task_group() as tasks:
            tasks.start_soon(generate)
            try:
                async for chunk in receive:
                    _raise_if_failed(chunk)
                    read = chunk.get("prompt_progress")
                    if reading and read and read["total"] - read["cache"] > _LONG_READ_TOKENS:
                        reading(read["processed"], read["total"])
                    if counts := chunk.get("usage"):
                        cached = counts["prompt_tokens_details"]["cached_tokens"]
                        usage = Usage(counts["prompt_tokens"], counts["completion_tokens"], cached)
                    for choice in chunk["choices"]:
                        finish = choice["finish_reason"] or finish
                        if text := choice["delta"].get("content"):
                            await on_text(text)
            except Exception as error:  # raised below, so that the caller does not get a group
                failure = error
                tasks.cancel_scope.cancel()
        if failure or not finish:
            raise failure or ModelError("outage", "llama.cpp stopped before the end of its reply.")
        return usage, finish == "length"

    def _run(self, body: Mapping[str, Any], hand_over: Callable[[dict[str, Any]], bool]) -> None:
        try:
            if self._server is not None:
                self._server.handle_chat_completions(body, hand_over)
        except (RuntimeError, ValueError) as error:  # a chat template or a grammar that it cannot use
            hand_over({"error": {"message": str(error)}})


def _raise_if_failed(chunk: Mapping[str, Any]) -> None:
    if "choices" not in chunk:
        error = chunk.get("error", chunk)
        too_long = "context size" in error["message"].lower()
        raise ModelError("overflow" if too_long else "refused", f"llama.cpp: {error['message']}")


def _read_through(file: Path) -> int:
    """Its size. xllamacpp holds the GIL while it loads, so the wait for the disk is done here, before."""
    with file.open("rb") as stream:
        if stream.read(4) != b"GGUF":
            raise bea.BeaError(f"{file} is not a GGUF model. Name a .gguf file, or a folder of safetensors.")
        while stream.read(1 << 22):
            from_thread.check_cancelled()
        return stream.tell()


def _parameters(file: Path, context_tokens: int, threads: int) -> Any:
    parameters = xllamacpp.CommonParams()
    parameters.model.path = str(file)
    parameters.model_alias = {"embedded"}  # the list of models needs no key, and would show the path
    parameters.verbosity = -1
    parameters.warmup = parameters.fit_params = False  # both would lengthen the hold on the GIL
    parameters.cpuparams.n_threads = parameters.cpuparams_batch.n_threads = threads
    parameters.n_batch = parameters.n_ubatch = max(32, 16 * threads)  # a batch cannot be interrupted

    parameters.n_parallel = len(Slot)
    parameters.n_ctx = context_tokens + _SIDE_TOKENS
    parameters.kv_unified = True
    parameters.cache_idle_slots = False
    parameters.cache_ram_mib = 0

    # The library always listens on a port. Bea never uses it, and nobody is told the key.
    parameters.hostnames = ["127.0.0.1"]
    parameters.api_keys = [secrets.token_urlsafe(32)]
    parameters.cors_origins = "https://nobody.invalid"
    parameters.cors_credentials = parameters.ui = parameters.endpoint_slots = False
    parameters.n_threads_http = 1
    return parameters
