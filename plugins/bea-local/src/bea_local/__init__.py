"""A language model inside Bea's own process, so that she talks with no key."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

import bea
from bea.llm import Provider
from bea_local.model import EmbeddedModel
from bea_local.settings import LocalSettings, default_model

__all__ = ["Local"]

# On Linux llama.cpp's threads spin while they wait for one another, which beside a game or a stream more than
# doubles a turn's work. OpenMP reads this when it is loaded.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")


class Local:
    """A small built-in model, used when no other is set up."""

    Settings = LocalSettings
    starts_on = True

    def __init__(self, settings: LocalSettings, host: bea.Host) -> None:
        self._settings = settings
        self._host = host
        self._models: dict[str, EmbeddedModel] = {}

    @bea.hookimpl
    @asynccontextmanager
    async def lifecycle(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            with anyio.CancelScope(shield=True):
                for model in self._models.values():
                    await model.close()

    @bea.hookimpl
    def models(self) -> list[Provider]:
        name = self._settings.model or default_model()
        return [Provider("embedded", self._open, name, ready=True, last_resort=True)]

    def _open(self, name: str) -> EmbeddedModel:
        name = name or self._settings.model or default_model()
        if name not in self._models:
            self._models[name] = EmbeddedModel(name, self._settings, self._host)
        return self._models[name]
