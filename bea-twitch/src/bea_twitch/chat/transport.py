"""A socket that carries IRC's lines: a WebSocket, or plain TCP."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream
from attrs import frozen

import bea

_MAX_LINE_BYTES = 16_384  # tags may take 8,191
_CONNECT_SECONDS = 15


@frozen
class Transport:
    """A transport sends one line at a time, and receives one or several."""

    receive: Callable[[], Awaitable[str]]
    send: Callable[[str], Awaitable[None]]


@asynccontextmanager
async def open_transport(url: str) -> AsyncIterator[Transport]:
    from websockets import WebSocketException
    from websockets.asyncio.client import connect

    address = urlsplit(url)
    try:
        if address.scheme in ("ws", "wss"):
            async with connect(url, open_timeout=_CONNECT_SECONDS, ping_interval=None, close_timeout=1) as socket:
                yield Transport(lambda: socket.recv(decode=True), lambda line: socket.send(f"{line}\r\n"))
        elif address.scheme in ("irc", "ircs") and address.hostname:
            async with _open_tcp(address.hostname, address.port, tls=address.scheme == "ircs") as transport:
                yield transport
        else:
            raise bea.ConfigError("skills.twitch.irc_url must begin with wss://, ws://, ircs:// or irc://.")
    except* (OSError, WebSocketException, anyio.IncompleteRead, anyio.BrokenResourceError) as faults:
        raise bea.BeaError(f"No connection to {url} ({bea.explain(faults)}).") from None


@asynccontextmanager
async def _open_tcp(host: str, port: int | None, *, tls: bool) -> AsyncIterator[Transport]:
    with anyio.fail_after(_CONNECT_SECONDS):
        stream = await (
            anyio.connect_tcp(host, port or 6697, tls=True) if tls else anyio.connect_tcp(host, port or 6667)
        )
    lines = BufferedByteReceiveStream(stream)
    writing = anyio.Lock()

    async def receive() -> str:
        return (await lines.receive_until(b"\n", _MAX_LINE_BYTES)).decode(errors="replace")

    async def send(line: str) -> None:
        async with writing:
            await stream.send(f"{line}\r\n".encode())

    try:
        yield Transport(receive, send)
    finally:
        await anyio.aclose_forcefully(stream)
