"""Starts `bea --stdio` by forking a process that has already imported her code.

Imports are most of a start and touch no file of the home, so a kill during them shows nothing. Each Bea is still a
process of its own, which reads the config, opens the database and connects from scratch. This needs Linux or macOS.
"""

import asyncio
import contextlib
import gc
import importlib
import json
import os
import pkgutil
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

_HER_PACKAGES = ("bea._core", "bea_providers", "bea_memory", "bea_telegram", "bea_twitch")
_LIBRARIES = ("openai.resources.chat", "genai_prices.data", "sqlite_utils", "httpcore", "anyio._backends._asyncio")


class RunningBea:
    """One life of hers, with the events that she has written so far."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.events: list[dict[str, Any]] = []
        self.took_a_turn = asyncio.Event()
        self._reader = reader
        self._writer = writer

    def tell(self, text: str, **fields: object) -> None:
        self._writer.write(json.dumps({"text": text, **fields}).encode() + b"\n")

    async def read_until_she_dies(self) -> None:
        while line := await self._reader.readline():
            if not line.endswith(b"\n"):  # a kill may cut the last one
                return
            event = json.loads(line)
            self.events.append(event)
            if event["type"] == "turn":
                self.took_a_turn.set()


class Launcher:
    """Asks the waiting process for one Bea at a time."""

    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel

    @contextlib.asynccontextmanager
    async def run(self) -> AsyncIterator[RunningBea]:
        """She gets SIGKILL when the block ends."""
        her_input, our_output = socket.socketpair()
        our_input, her_output = socket.socketpair()
        with her_input, her_output:
            socket.send_fds(self._channel, [b"start"], [her_input.fileno(), her_output.fileno()])
        pid = int(await asyncio.to_thread(self._channel.recv, 100))
        reader, unused_writer = await asyncio.open_connection(sock=our_input)
        _, writer = await asyncio.open_connection(sock=our_output)
        bea = RunningBea(reader, writer)
        reading = asyncio.create_task(bea.read_until_she_dies())
        try:
            yield bea
        finally:
            os.kill(pid, signal.SIGKILL)
            status = int(await asyncio.to_thread(self._channel.recv, 100))
            await reading
            writer.close()
            unused_writer.close()
        if status != -signal.SIGKILL:
            raise AssertionError(f"She had already stopped, with exit code {status}.")


@contextlib.contextmanager
def open_launcher(home: Path, plugins: str) -> Iterator[Launcher]:
    """None of your own keys reach her. Her log goes to this process's stderr."""
    ours, theirs = socket.socketpair()
    environment = {"PATH": os.environ["PATH"], "BEA_HOME": str(home), "BEA_PLUGINS": plugins}
    with theirs:
        waiting = subprocess.Popen([sys.executable, __file__], stdin=theirs, stdout=theirs, env=environment)
    with waiting, ours:
        yield Launcher(ours)


def _import_her_code() -> None:
    for name in _LIBRARIES:
        importlib.import_module(name)
    for name in _HER_PACKAGES:
        for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
            importlib.import_module(module.name)
    gc.freeze()


def _fork_on_request() -> None:
    """It returns only in a forked process, with stdin and stdout in place."""
    channel = socket.socket(fileno=os.dup(0))
    while True:
        request, pipes, _, _ = socket.recv_fds(channel, 100, 2)
        if not request:
            sys.exit()
        pid = os.fork()
        if pid == 0:
            channel.close()
            os.dup2(pipes[0], 0)
            os.dup2(pipes[1], 1)
            return
        for pipe in pipes:
            os.close(pipe)
        channel.send(str(pid).encode())
        _, status = os.waitpid(pid, 0)
        channel.send(str(os.waitstatus_to_exitcode(status)).encode())


if __name__ == "__main__":
    from bea._cli.main import main

    _import_her_code()
    _fork_on_request()
    sys.argv = ["bea", "--stdio"]
    main()
