"""One request to a speech service."""

import re
from typing import Any

import httpx

import bea
from bea_voice.loading import in_thread

MAX_REPLY_BYTES = 25_000_000
_CURES = {401: "Check its key.", 403: "Check its key.", 404: "Check its address and model.", 429: "It is rate-limited."}
_MODEL_GONE = re.compile(rb"model_not_found|model_decommissioned|has been deprecated|not a valid model|does not exist")


class ModelGoneError(bea.BeaError):
    """The server does not have that model, or no longer has the address that served it."""


def refusal(status: int, body: bytes) -> bea.BeaError:
    """It leaves out the body's text, which may quote a private line."""
    cure = _CURES.get(status, "Check its model and voice, or try later.")
    is_gone = status in (404, 410) or (status == 400 and _MODEL_GONE.search(body))
    kind = ModelGoneError if is_gone else bea.BeaError
    return kind(f"The server answered {status}. {cure}")


class HttpClient:
    """This keeps connections open between clauses, which saves a handshake each time."""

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
        client = await self.open()
        body = bytearray()
        headers = {"Authorization": f"{scheme} {key}"} if key else {}
        try:
            async with client.stream("POST", url, headers=headers, **request) as reply:
                if not reply.is_success:
                    raise refusal(reply.status_code, await anext(reply.aiter_bytes(), b""))
                async for piece in reply.aiter_bytes():
                    body += piece
                    if len(body) > MAX_REPLY_BYTES:
                        raise bea.BeaError("The server's answer is too long. Check its address.")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise bea.BeaError(f"The server cannot be reached ({type(error).__name__}). Check its address.") from None
        return bytes(body)
