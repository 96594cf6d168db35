"""The running Bea's index, kept up to date in the background."""

import anyio

import bea
from bea_memory.index.index import Index
from bea_memory.settings import NO_MODEL, MemorySettings

_LOOK_SECONDS = 60.0
_RETRY_SECONDS = 900.0
_WARM_UP_SECONDS = 2.5


class Keeper:
    """Indexes new lines, loads the embedding model when it is needed, and embeds what waits."""

    def __init__(self, host: bea.Host, settings: MemorySettings) -> None:
        self.index = Index(host, settings)
        self._host = host
        self._settings = settings
        self._has_work = bea.Signal()
        self._model_wanted = False
        self._retry_at = 0.0
        self._updating = anyio.Lock()
        self._warm = anyio.Event()
        self._warm_by = anyio.current_time() + _WARM_UP_SECONDS

    def want_model(self) -> None:
        self._model_wanted = True
        self._has_work.ring()

    async def warmed_up(self, window_start: int) -> None:
        """A turn in her first moments, as that of `bea ask`, waits a little for a model that is on the disk."""
        if not self._warm.is_set() and await self.index.reaches_before(window_start):
            with anyio.CancelScope(deadline=self._warm_by):
                await self._warm.wait()

    async def catch_up(self) -> None:
        await self.index.follower.catch_up()
        async with self._updating:
            await self._update()

    async def run(self) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self.index.follower.follow, self._has_work.ring)
            while True:
                new_work = self._has_work.next()
                async with self._updating:
                    await self._update()
                async with anyio.create_task_group() as waits:
                    waits.start_soon(self._cancel_after_a_while, waits.cancel_scope)
                    await new_work.wait()
                    waits.cancel_scope.cancel()

    async def _cancel_after_a_while(self, scope: anyio.CancelScope) -> None:
        await self._host.clock.poll(_LOOK_SECONDS)  # notes, and another process's work, ring no bell
        scope.cancel()

    async def _update(self) -> None:
        if self.index.embedder.name != self._settings.model_for(self._host.config.language):
            self.index = Index(self._host, self._settings)
            self._retry_at = 0.0
        index = self.index
        await index.refresh()
        if not index.has_vectors:
            self._warm.set()
        if index.embedder.name.casefold() == NO_MODEL:
            self._host.status("keywords only")
        elif not index.embedder.ready and (index.size or self._model_wanted):
            await self._load_model()
        self._warm.set()
        if index.embedder.ready:
            await index.embed_backlog()
            await index.refresh()
            self._host.status(f"{index.size:,} memories")

    async def _load_model(self) -> None:
        if self._host.clock.now() >= self._retry_at:
            self._host.status("keywords only, while the embedding model loads")
            try:
                await self.index.embedder.load(self._host)
            except bea.BeaError as error:
                self._retry_at = self._host.clock.now() + _RETRY_SECONDS
                self._host.status(str(error))
                self._host.notify(str(error), key="embedder")
