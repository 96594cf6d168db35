"""Starting llama.cpp's server, and talking to it."""

import enum
import json
import os
import secrets
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

import anyio
import httpx2
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

import bea
from bea.llm import ModelError, OnText, Reply, Usage
from bea_local.progress import OnProgress

_SIDE_TOKENS = 2048  # so that the other slots do not push a full conversation out of the cache
_LONG_READ_TOKENS = 150
_SILENCE_SECONDS = 600.0
_MAX_GREETING_BYTES = 10_000
# While llama.cpp's threads wait for one another they spin. Beside a game or a stream, the one that is waited
# for then gets no core, and a turn takes many times as long.
_SHARING_THE_CORES = {"GOMP_SPINCOUNT": "3000", "KMP_BLOCKTIME": "0"}


class Slot(enum.IntEnum):
    """Each remembers its last prompt, so that only what is new is read."""

    TALK = 0
    CHOICE = 1
    FIT = 2
    JOINING = 3
    BACKGROUND = 4


class Llama:
    """A running server, on a loopback port whose key nobody else is told.

    Attributes:
        gpus: the names of the graphics cards that it uses.
        sees: it takes pictures.
    """

    def __init__(
        self, process: Process, client: httpx2.AsyncClient, gpus: list[str], properties: Mapping[str, Any]
    ) -> None:
        self.address = str(client.base_url)
        self.gpus = gpus
        self.chat_template: str = properties.get("chat_template", "")
        self.sees = bool(properties.get("modalities", {}).get("vision"))
        self._process = process
        self._client = client

    @classmethod
    async def start(
        cls, file: Path, cache_folder: Path, context_tokens: int, threads: int, projector: Path | None = None
    ) -> Self:
        await _check_format(file)
        key = secrets.token_urlsafe(32)
        options = {
            "file": str(file),
            "projector": str(projector or ""),
            "cache_folder": str(cache_folder),
            "context_tokens": context_tokens + _SIDE_TOKENS,
            "slots": len(Slot),
            "threads": threads,
            "key": key,
        }
        command = [sys.executable, "-P", str(Path(__file__).with_name("server.py"))]
        process = await anyio.open_process(command, stderr=subprocess.DEVNULL, env=_SHARING_THE_CORES | os.environ)
        try:
            greeting = await _greeting(process, options)
            headers = {"Authorization": f"Bearer {key}"}
            connect = partial(httpx2.AsyncClient, base_url=greeting["address"], headers=headers, trust_env=False)
            # The server closes a connection after a stream without saying so, and the next request would be lost.
            limits = httpx2.Limits(max_keepalive_connections=0)
            client = await anyio.to_thread.run_sync(partial(connect, timeout=_SILENCE_SECONDS, limits=limits))
            properties = (await client.get("/props")).json()
        except BaseException:
            await _stop(process)
            raise
        return cls(process, client, greeting["gpus"], properties)

    @property
    def is_running(self) -> bool:
        return self._process.returncode is None

    async def close(self) -> None:
        await _stop(self._process)
        await self._client.aclose()

    async def save(self, slot: Slot, file_name: str) -> None:
        await self._slot_action(slot, "save", file_name)

    async def restore(self, slot: Slot, file_name: str) -> None:
        await self._slot_action(slot, "restore", file_name)

    async def write(self, slot: Slot, prompt: Mapping[str, Any], on_text: OnText, reading: OnProgress | None) -> Reply:
        """Cancelling stops it at the next token or batch."""
        body = {
            **prompt,
            "id_slot": int(slot),
            "stream": True,
            "stream_options": {"include_usage": True},
            "return_progress": True,
            "chat_template_kwargs": {"enable_thinking": False},
        }
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        try:
            async with self._client.stream("POST", "/v1/chat/completions", content=content) as response:
                if response.is_error:
                    raise _failure(json.loads(await response.aread()))
                return await _read_reply(response, on_text, reading)
        except httpx2.HTTPError:
            raise ModelError("outage", "llama.cpp stopped. If memory is short, choose a smaller model.") from None

    async def _slot_action(self, slot: Slot, action: str, file_name: str) -> None:
        """If it fails, the prompt is simply read again."""
        with suppress(httpx2.HTTPError):
            await self._client.post(f"/slots/{int(slot)}", params={"action": action}, json={"filename": file_name})


async def _check_format(file: Path) -> None:
    async with await anyio.open_file(file, "rb") as stream:
        if await stream.read(4) != b"GGUF":
            raise bea.BeaError(f"{file} is not a GGUF model. Name a .gguf file, or a folder of safetensors.")


async def _greeting(process: Process, options: Mapping[str, Any]) -> dict[str, Any]:
    assert process.stdin
    assert process.stdout
    try:
        await process.stdin.send(json.dumps(options).encode() + b"\n")
        lines = BufferedByteReceiveStream(process.stdout)
        return dict(json.loads(await lines.receive_until(b"\n", _MAX_GREETING_BYTES)))
    except (anyio.IncompleteRead, anyio.BrokenResourceError):
        raise bea.BeaError(
            f"llama.cpp could not load {options['file']}. If it is damaged, delete it and download it again; "
            "if memory is short, lower skills.local.context_tokens; if it is new, upgrade xllamacpp."
        ) from None


async def _stop(process: Process) -> None:
    with anyio.CancelScope(shield=True):
        with suppress(ProcessLookupError):
            process.kill()
        await process.aclose()


async def _read_reply(response: httpx2.Response, on_text: OnText, reading: OnProgress | None) -> Reply:
    text = ""
    usage = finish = None
    async for event in httpx2.EventSource(response):
        if not event.data.startswith("{"):  # [DONE]
            continue
        chunk = json.loads(event.data)
        if "choices" not in chunk:
            raise _failure(chunk)
        read = chunk.get("prompt_progress")
        if reading and read and read["total"] - read["cache"] > _LONG_READ_TOKENS:
            reading(read["processed"], read["total"])
        if chunk.get("usage"):
            usage = _usage(chunk["usage"])
        for choice in chunk["choices"]:
            finish = choice["finish_reason"] or finish
            if piece := choice["delta"].get("content"):
                text += piece
                await on_text(piece)
    if not finish:
        raise ModelError("outage", "llama.cpp stopped before the end of its reply.")
    return Reply(text.strip(), usage=usage, truncated=finish == "length")


def _usage(counts: Mapping[str, Any]) -> Usage:
    return Usage(counts["prompt_tokens"], counts["completion_tokens"], counts["prompt_tokens_details"]["cached_tokens"])


def _failure(answer: Mapping[str, Any]) -> ModelError:
    message = answer.get("error", answer)["message"]
    return ModelError("overflow" if "context size" in message.lower() else "refused", f"llama.cpp: {message}")
