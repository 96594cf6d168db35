"""One request to a speech service."""

from typing import Any

import httpx

import bea
from bea_voice.loading import in_thread

_MAX_REPLY_BYTES = 25_000_000
_CURES = {401: "Check its key.", 403: "Check its key.", 404: "Check its address and model.", 429: "It is rate-limited."}


class Web:
    """Keeps connections open between clauses, which saves a handshake each."""

    def __init__(self) -> None:
        self._client: httpx.AsyncClient | None = None

    async def open(self) -> httpx.AsyncClient:
        if self._client is None:  # making one reads the certificates from the disk
            client = await in_thread(lambda: httpx.AsyncClient(timeout=60, limits=httpx.Limits(keepalive_expiry=60)))
            self._client = self._client or client
        return self._client

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()

    async def post(self, url: str, key: str, *, scheme: str = "Bearer", **request: Any) -> bytes:
        """Errors leave out the reply's text, which may quote a private line."""
        client, body = await self.open(), bytearray()
        headers = {"Authorization": f"{scheme} {key}"} if key else {}
        try:
            async with client.stream("POST", url, headers=headers, **request) as reply:
                if not reply.is_success:
                    cure = _CURES.get(reply.status_code, "Check its model and voice, or try later.")
                    raise bea.BeaError(f"The server answered {reply.status_code}. {cure}")
                async for piece in reply.aiter_bytes():
                    body += piece
                    if len(body) > _MAX_REPLY_BYTES:
                        raise bea.BeaError("The server's answer is too long. Check its address.")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise bea.BeaError(f"The server cannot be reached ({type(error).__name__}). Check its address.") from None
        return bytes(body)
