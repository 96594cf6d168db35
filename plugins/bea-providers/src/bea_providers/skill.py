"""The skill that offers every profile as a provider."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import bea
from bea.llm import Provider
from bea_providers.settings import ProviderSettings


class Providers:
    """Models from OpenAI, OpenRouter, Groq, Google, Anthropic, Ollama, LM Studio and compatible servers."""

    Settings = ProviderSettings
    starts_on = True

    def __init__(self, settings: ProviderSettings) -> None:
        # Imported here, so that a command that needs no model does not load the protocols.
        from bea_providers.endpoint import Endpoint
        from bea_providers.model import RemoteModel

        self._endpoints = [Endpoint(account) for account in settings.accounts()]
        self._providers = [
            Provider(
                endpoint.account.name,
                partial(RemoteModel, endpoint),
                default_model=endpoint.account.model,
                ready=endpoint.account.ready,
                successors=endpoint.account.successors,
            )
            for endpoint in self._endpoints
        ]

    @bea.hookimpl
    @asynccontextmanager
    async def lifecycle(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            for endpoint in self._endpoints:
                await endpoint.close()

    @bea.hookimpl
    def models(self) -> list[Provider]:
        return self._providers
