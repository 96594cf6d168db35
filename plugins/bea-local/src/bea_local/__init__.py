"""A language model that Bea runs herself, so that she talks with no key."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import anyio

import bea
from bea.llm import Provider
from bea_local import prompt_cache
from bea_local.defaults import default_model
from bea_local.model import EmbeddedModel
from bea_local.settings import LocalSettings

if TYPE_CHECKING:
    from sqlite_utils import Database

__all__ = ["Local"]


class Local:
    """A small built-in model, used when no other is set up."""

    Settings = LocalSettings
    starts_on = True

    def __init__(self, settings: LocalSettings, host: bea.Host) -> None:
        self._settings = settings
        self._host = host
        self._default = settings.model or default_model()
        self._models: dict[str, EmbeddedModel] = {}

    @staticmethod
    def forget(db: "Database", forgetting: bea.Forgetting) -> None:
        prompt_cache.delete_files(forgetting.home)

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
        vision = self._settings.vision_model.strip()
        return [Provider("embedded", self._open, self._default, ready=True, last_resort=True, vision_model=vision)]

    @bea.hookimpl
    def observe(self, event: bea.Event) -> None:
        if event.type in ("forgotten", "expired"):
            for model in self._models.values():
                model.forget()

    def _open(self, name: str) -> EmbeddedModel:
        name = name or self._default
        if name not in self._models:
            self._models[name] = EmbeddedModel(name, self._settings, self._host)
        return self._models[name]
