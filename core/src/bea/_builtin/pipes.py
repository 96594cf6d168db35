"""Standard input and output, without blocking the loop."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future

import anyio

MAX_LINE_BYTES = 1_000_000


async def read_lines() -> AsyncIterator[list[bytes]]:
    """The lines that have arrived together. One that is too long is cut just past MAX_LINE_BYTES."""
    rest = b""
    while chunk := await _read():
        *lines, rest = (rest + chunk).split(b"\n")
        rest = rest[: MAX_LINE_BYTES + 1]
        if lines:
            yield lines
    if rest:
        yield [rest]


async def _read() -> bytes:
    """In a daemon thread: one of anyio's, left waiting for input, would keep the process from ending."""
    chunk = Future[bytes]()
    chunk.set_running_or_notify_cancel()

    def read() -> None:
        try:
            chunk.set_result(os.read(0, 65536))
        except OSError as error:
            chunk.set_exception(error)

    threading.Thread(target=read, name="bea stdin", daemon=True).start()
    return await asyncio.wrap_future(chunk)


class Output:
    """Writes in order. A reader that stalls holds up only whoever is writing to it."""

    def __init__(self) -> None:
        self._turn = anyio.CapacityLimiter(1)

    async def write(self, text: str) -> None:
        await anyio.to_thread.run_sync(
            _write, text.encode(errors="replace"), abandon_on_cancel=True, limiter=self._turn
        )


def _write(data: bytes) -> None:
    while data:
        data = data[os.write(sys.stdout.fileno(), data) :]
