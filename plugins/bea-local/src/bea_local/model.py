"""The model as the pools see it. The heavy libraries load only when it is prepared."""

import importlib
from typing import TYPE_CHECKING

import anyio

import bea
from bea.llm import Model, ModelError, ModelInfo, OnDelta, Reply, Request, Usage
from bea_local.settings import LocalSettings, default_threads

if TYPE_CHECKING:
    from bea_local.writer import Writer


class EmbeddedModel(Model):
    def __init__(self, name: str, settings: LocalSettings, host: bea.Host) -> None:
        self._name = name
        self._settings = settings
        self._host = host
        self._writer: Writer | None = None
        self._preparing = anyio.Lock()

    async def prepare(self) -> ModelInfo:
        async with self._preparing:
            try:
                self._writer = self._writer or await self._load()
            finally:
                self._host.status(f"running {self._name}" if self._writer else "")
        return ModelInfo(self._settings.context_tokens)

    async def warm(self, request: Request) -> None:
        await self._loaded.warm(request)

    async def complete(self, request: Request, on_delta: OnDelta) -> Reply:
        return await self._loaded.complete(request, on_delta)

    def price(self, usage: Usage) -> float:
        return 0.0

    async def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            await writer.close()

    @property
    def _loaded(self) -> "Writer":
        if self._writer is None:
            raise ModelError("outage", "The embedded model is not loaded. Is the skill local switched on?")
        return self._writer

    async def _load(self) -> "Writer":
        for module in ("bea_local.files.store", "bea_local.writer"):
            await anyio.to_thread.run_sync(importlib.import_module, module)
        from bea_local.files.store import Store
        from bea_local.llama import Llama
        from bea_local.writer import Writer

        settings = self._settings
        file = await Store(settings, self._host).gguf(self._name)
        self._host.status(f"loading {self._name}")
        threads = settings.threads or default_threads()
        llama = await anyio.to_thread.run_sync(Llama, file, settings.context_tokens, threads)
        return Writer(llama, self._host)
