"""The model as the pools see it. The heavy libraries load only when it is prepared."""

from typing import TYPE_CHECKING

import anyio

import bea
from bea.llm import Model, ModelError, ModelInfo, OnDelta, OnText, Reply, Request, Usage
from bea_local.defaults import default_threads
from bea_local.progress import showing
from bea_local.prompt_cache import PromptCache
from bea_local.settings import LocalSettings

if TYPE_CHECKING:
    from bea_local.writer import Writer


class EmbeddedModel(Model):
    """It takes no tools: the engine gives it her turns as plain chat."""

    def __init__(self, name: str, settings: LocalSettings, host: bea.Host) -> None:
        self._name = name
        self._settings = settings
        self._host = host
        self._writer: Writer | None = None
        self._loading = anyio.Lock()
        self._is_closed = False

    async def prepare(self) -> ModelInfo:
        writer = await self._loaded()
        return ModelInfo(self._settings.context_tokens, images=writer.llama.sees, plain_chat=True)

    async def warm(self, request: Request) -> None:
        writer = await self._loaded()
        await writer.warm(request)

    async def write(self, request: Request, on_text: OnText) -> Reply:
        writer = await self._loaded()
        return await writer.write(request, on_text)

    async def complete(self, request: Request, on_delta: OnDelta) -> Reply:
        if request.tools:
            raise ModelError("no_tools", "The embedded model takes no tools.")
        return await self.write(request, _ignore)

    def price(self, usage: Usage) -> float:
        return 0.0

    def forget(self) -> None:
        if self._writer:
            self._writer.cache.drop_unsaved()

    async def close(self) -> None:
        self._is_closed = True
        await self._unload()

    async def _loaded(self) -> "Writer":
        """A server that has died, as when memory ran out, is started again."""
        async with self._loading:
            if self._is_closed:
                raise ModelError("outage", "The embedded model is not loaded. Is the skill local switched on?")
            if self._writer is None or not self._writer.llama.is_running:
                await self._unload()
                try:
                    self._writer = await self._load()
                finally:
                    self._host.status(self._describe())
            return self._writer

    async def _unload(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            await writer.close()

    def _describe(self) -> str:
        if self._writer is None:
            return ""
        return f"running {self._name} on {', '.join(self._writer.llama.gpus) or 'the processor'}"

    async def _load(self) -> "Writer":
        for module in ("bea_local.files.store", "bea_local.writer"):
            await bea.import_in_thread(module)
        from bea_local.files.store import Store, projector_beside
        from bea_local.llama import Llama
        from bea_local.writer import Writer

        settings = self._settings
        is_for_pictures = self._name == settings.vision_model.strip()
        file = await Store(settings, self._host, with_projector=is_for_pictures).gguf(self._name)
        projector = await anyio.to_thread.run_sync(projector_beside, file) if is_for_pictures else None
        cache = await anyio.to_thread.run_sync(PromptCache, self._host.home, file)
        self._host.status(f"loading {self._name}")
        with showing(self._host, f"Loading {self._host.config.persona.possessive} model") as advance:
            advance(0, 1)
            threads = settings.threads or default_threads()
            llama = await Llama.start(file, cache.folder, settings.context_tokens, threads, projector)
            writer = Writer(llama, cache, self._host)
            try:
                await writer.restore()
            except BaseException:
                await llama.close()
                raise
        return writer


async def _ignore(text: str) -> None:
    """Only the whole reply is wanted."""
