"""Long responses, which end when the other side leaves."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

import anyio
from litestar import WebSocket
from litestar.exceptions import WebSocketDisconnect
from litestar.types import Receive, Send

_KEEP_ALIVE_SECONDS = 15.0  # proxies drop a silent connection
_HEADERS = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"x-accel-buffering", b"no")]


@asynccontextmanager
async def until_disconnect(receive: Receive) -> AsyncIterator[None]:
    async def watch() -> None:
        while not (await receive())["type"].endswith(".disconnect"):
            pass
        tasks.cancel_scope.cancel()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(watch)
        yield
        tasks.cancel_scope.cancel()


@asynccontextmanager
async def listening(socket: WebSocket[Any, Any, Any]) -> AsyncIterator[None]:
    """For a socket on which only the server talks."""
    await socket.accept()
    try:
        async with until_disconnect(socket.receive):
            yield
        await socket.close()
    except* (OSError, WebSocketDisconnect):
        pass


async def send_events(frames: AsyncGenerator[bytes, None], receive: Receive, send: Send) -> None:
    """Server-sent events. Cancelling it ends the response in good order."""

    async def write(body: bytes, *, more: bool = True) -> None:
        await send({"type": "http.response.body", "body": body, "more_body": more})

    async def keep_alive() -> None:
        while True:
            await anyio.sleep(_KEEP_ALIVE_SECONDS)
            await write(b":\n\n")

    await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
    try:
        await write(b"retry: 1000\n\n")
        async with until_disconnect(receive), aclosing(frames), anyio.create_task_group() as tasks:
            tasks.start_soon(keep_alive)
            async for frame in frames:
                await write(frame)
            tasks.cancel_scope.cancel()
    finally:
        with anyio.move_on_after(0.5, shield=True):
            await write(b"", more=False)
