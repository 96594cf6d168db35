"""One provider's server, with clients that are made when they are first needed."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import anyio
from anyio import to_thread

from bea_providers.faults import ProviderError
from bea_providers.profiles import Account

if TYPE_CHECKING:
    from bea_providers.clients.http import HttpClient
    from bea_providers.clients.sdk import SdkClient


class Endpoint:
    """All models of one provider share it, and so its connections."""

    def __init__(self, account: Account) -> None:
        self.account = account
        self.port = urlsplit(account.base_url).port
        self._http: HttpClient | None = None
        self._sdk: SdkClient | None = None
        self._opening = anyio.Lock()

    async def open(self, *, sdk: bool) -> None:
        """Imports and certificates are slow, so they load on a thread. The SDK, the slowest, loads only if asked."""
        async with self._opening:
            if not self._http or (sdk and not self._sdk):
                await to_thread.run_sync(self._make_clients, sdk)

    async def close(self) -> None:
        if self._http:
            await self._http.close()

    async def ask(self, path: str, question: dict[str, Any] | None = None) -> dict[str, Any]:
        """Return what the server says about itself at a path beside `/v1`. It is empty if there is no such page."""
        await self.open(sdk=False)
        assert self._http
        return await self._http.ask(path, question)

    async def stream(self, path: str, body: bytes, *, sdk: bool) -> AsyncGenerator[dict[str, Any]]:
        """Post the body, and yield each event of the answer as it arrives."""
        client = self._sdk if sdk else self._http
        assert client, "open comes first"
        async with aclosing(client.stream(path, body)) as events:
            async for event in events:
                if not isinstance(event, dict) or event.get("error") or event.get("object") == "error":
                    raise ProviderError(event)
                yield event

    def _make_clients(self, sdk: bool) -> None:
        from bea_providers.clients.http import HttpClient

        self._http = self._http or HttpClient(self.account)
        if sdk:
            from bea_providers.clients.sdk import SdkClient

            self._sdk = SdkClient(self._http)
