"""Standard input and output, without blocking the loop."""

import os
import sys
from collections.abc import AsyncIterator

import anyio

MAX_LINE_BYTES = 1_000_000


async def read_lines() -> AsyncIterator[list[bytes]]:
    """The lines that have arrived together. One that is too long is cut just past MAX_LINE_BYTES."""
    limiter, rest = anyio.CapacityLimiter(1), b""
    while chunk := await anyio.to_thread.run_sync(os.read, 0, 65536, abandon_on_cancel=True, limiter=limiter):
        *lines, rest = (rest + chunk).split(b"\n")
        rest = rest[: MAX_LINE_BYTES + 1]
        if lines:
            yield lines
    if rest:
        yield [rest]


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
