"""One HTTP exchange, bounded in size after decompression too."""

import functools
import ssl
import zlib

import anyio
import httpx
from attrs import frozen

import bea

MAX_BYTES = 3_000_000
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Bea)", "Accept-Encoding": "gzip"}
_SILENCE_SECONDS = 10


@frozen
class Answer:
    """A server's response, with its body read."""

    status: int
    headers: httpx.Headers
    body: bytes
    """At most MAX_BYTES of it."""
    charset: str | None


async def exchange(request: httpx.Request, *, use_proxy: bool) -> Answer:
    """It follows no redirect, and shares no cookie or connection with another exchange."""
    request.headers.update(_HEADERS)
    request.extensions["timeout"] = httpx.Timeout(_SILENCE_SECONDS).as_dict()
    certificates = await anyio.to_thread.run_sync(_certificates)
    async with httpx.AsyncClient(verify=certificates, trust_env=use_proxy) as client:
        response = await client.send(request, stream=True)
        body = b"" if response.is_redirect else await _read(response)
    return Answer(response.status_code, response.headers, body, response.charset_encoding)


async def _read(response: httpx.Response) -> bytes:
    """httpx would unpack each chunk whole, however large that makes it."""
    encoding = response.headers.get("Content-Encoding", "").strip().lower() or "identity"
    if encoding not in ("identity", "gzip"):
        raise bea.ToolError("The answer is compressed in a way that was not asked for.")
    unpacker = zlib.decompressobj(wbits=31)
    body = bytearray()
    received = 0
    try:
        async for chunk in response.aiter_raw():
            body += unpacker.decompress(chunk, MAX_BYTES - len(body)) if encoding == "gzip" else chunk
            received += len(chunk)
            if max(len(body), received) >= MAX_BYTES:
                break
    except zlib.error:
        raise bea.ToolError("The answer is damaged.") from None
    return bytes(body[:MAX_BYTES])


@functools.cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()
