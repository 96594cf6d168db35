"""Reaching a server: as a process of her own, or over HTTP."""

import os
import threading
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
import httpx2
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

import bea
from bea_mcp.settings import Entry


@asynccontextmanager
async def open_transport(entry: Entry, stderr_tail: deque[str]) -> AsyncIterator[Any]:
    """A process's stderr goes into `stderr_tail`."""
    if entry.command:
        async with _process(entry, stderr_tail) as streams:
            yield streams
    elif entry.type.lower() == "sse":
        async with sse_client(entry.url, headers=entry.headers) as streams:
            yield streams
    else:
        timeout = httpx2.Timeout(30, read=entry.timeout_seconds)
        http = await anyio.to_thread.run_sync(lambda: httpx2.AsyncClient(headers=entry.headers, timeout=timeout))
        async with http, streamable_http_client(entry.url, http_client=http) as streams:
            yield streams


@asynccontextmanager
async def _process(entry: Entry, stderr_tail: deque[str]) -> AsyncIterator[Any]:
    """The SDK gives it PATH, HOME and the like, and none of her keys. It ends the whole tree on the way out."""
    reading, writing = os.pipe()
    threading.Thread(target=_keep_tail, args=(reading, stderr_tail), name="bea mcp stderr", daemon=True).start()
    parameters = StdioServerParameters(command=entry.command, args=entry.args, env=entry.env, cwd=entry.cwd)
    with os.fdopen(writing, "w") as stderr:
        try:
            async with stdio_client(parameters, stderr) as streams:
                yield streams
        except (FileNotFoundError, PermissionError) as error:
            cure = "Install it, or give its full path."
            raise bea.BeaError(f"Cannot run {error.filename or entry.command}: {error.strerror}. {cure}") from None


def _keep_tail(pipe: int, stderr_tail: deque[str]) -> None:
    with os.fdopen(pipe, encoding="utf-8", errors="replace") as stderr:
        while line := stderr.readline(2000):
            if line.strip():
                stderr_tail.append(line.strip())
