"""Starting an agent's program, and ending it with all that it started."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import psutil
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

import bea
from bea_agents.records import Records, Spawned

_GRACE_SECONDS = 2.0
_EXIT_SECONDS = 1.0
_MAX_BYTES = 32_000_000
_STDERR_BYTES = 1200
_INHERITED = """
    PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE TZ TMPDIR XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME
    XDG_CACHE_HOME HTTP_PROXY HTTPS_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS SYSTEMROOT
    SYSTEMDRIVE COMSPEC PATHEXT TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMFILES
""".split()


class Child:
    """The pipes of a running program."""

    def __init__(self, process: Process) -> None:
        assert process.stdin
        assert process.stdout
        self._process, self._stdin = process, process.stdin
        self._stdout = BufferedByteReceiveStream(process.stdout)
        self._stderr = b""

    async def write(self, text: str, *, last: bool = False) -> None:
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, OSError):  # reading tells why it died
            await self._stdin.send(text.encode())
            if last:
                await self._stdin.aclose()

    async def send(self, message: Mapping[str, Any]) -> None:
        await self.write(json.dumps(message) + "\n")

    async def receive(self) -> dict[str, Any]:
        """The next line that is a JSON object. Raises BeaError if the output ends first."""
        while True:
            try:
                line = await self._stdout.receive_until(b"\n", _MAX_BYTES)
            except anyio.IncompleteRead:
                raise await self._failure() from None
            except anyio.DelimiterNotFound:
                raise bea.BeaError(f"It wrote a line of more than {_MAX_BYTES:,} bytes.") from None
            with suppress(ValueError):  # programs print notices between their events
                message = json.loads(line)
                if isinstance(message, dict):
                    return message

    async def read_all(self) -> str:
        """Raises BeaError unless it ends well."""
        output = bytearray()
        async for chunk in self._stdout:
            output += chunk
            if len(output) > _MAX_BYTES:
                raise bea.BeaError(f"It wrote more than {_MAX_BYTES:,} bytes.")
        if await self._process.wait():
            raise await self._failure(bytes(output[-_STDERR_BYTES:]))
        return output.decode(errors="replace")

    async def let_finish(self) -> None:
        """It may still be saving its thread. If it lingers, it is asked to end, and has the grace period too."""
        with anyio.move_on_after(_EXIT_SECONDS):
            await self.write("", last=True)
            await self._process.wait()

    async def keep_stderr(self) -> None:
        assert self._process.stderr
        async for chunk in self._process.stderr:
            self._stderr = (self._stderr + chunk)[-_STDERR_BYTES:]

    async def _failure(self, output: bytes = b"") -> bea.BeaError:
        await self.let_finish()
        last_words = bea.printable((self._stderr or output).decode(errors="replace")).strip()
        return bea.BeaError(f"It ended without an answer (exit code {self._process.returncode}). {last_words}".strip())


class Processes:
    """Starts programs, and records them so that another process can end them."""

    def __init__(self, host: bea.Host) -> None:
        self._host = host
        self._spawned = Records(host, Spawned)

    @asynccontextmanager
    async def running(
        self, id: str, command: Sequence[str], folder: Path, variables: Mapping[str, str]
    ) -> AsyncIterator[Child]:
        """Run it for the line or job of that id. Nothing of it outlives the block."""
        for earlier in await self._spawned.where(id=id):
            if _find(earlier.pid, earlier.started_at):
                raise bea.BeaError("It is still working on something else. Wait, or cancel that.")
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name.upper() in _INHERITED and self._host.redact(value) == value
        }
        with anyio.CancelScope(shield=True):
            process = await _start(command, folder, {**inherited, **variables})
        record = _describe(id, process.pid)
        try:
            await self._spawned.add(record)
            async with anyio.create_task_group() as tasks:
                child = Child(process)
                tasks.start_soon(child.keep_stderr)
                yield child
                await child.let_finish()
                tasks.cancel_scope.cancel()
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(_end_tree, record, True)
                with anyio.move_on_after(_GRACE_SECONDS):
                    await process.aclose()
                await self._spawned.remove(record)

    async def end(self, id: str) -> bool:
        """End that line's or job's process, whichever Bea started it. False if it has none."""
        records = await self._spawned.where(id=id)
        for record in records:
            await anyio.to_thread.run_sync(_end_tree, record)
        return bool(records)

    async def end_orphans(self) -> None:
        for record in await self._spawned.where():
            if not _find(record.parent_pid, record.parent_started_at):
                await anyio.to_thread.run_sync(_end_tree, record)
                await self._spawned.remove(record)


async def _start(command: Sequence[str], folder: Path, variables: Mapping[str, str]) -> Process:
    group = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    try:
        process = await anyio.open_process(
            command, cwd=folder, env=variables, start_new_session=True, creationflags=group
        )
    except OSError as error:
        if not await anyio.Path(folder).is_dir():
            raise bea.BeaError(f"There is no folder {folder}. Make it, or change this backend's workdir.") from None
        raise bea.BeaError(f"{command[0]} could not be started in {folder}: {error.strerror}.") from None
    with suppress(psutil.Error):  # a build must not slow her answers
        psutil.Process(process.pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 15))
    return process


def _describe(id: str, pid: int) -> Spawned:
    parent = psutil.Process()
    started_at = 0.0
    with suppress(psutil.Error):  # it may be over already
        started_at = psutil.Process(pid).create_time()
    return Spawned(id=id, pid=pid, started_at=started_at, parent_pid=parent.pid, parent_started_at=parent.create_time())


def _find(pid: int, started_at: float) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if abs(process.create_time() - started_at) <= 1 and _is_alive(process):  # the boot time is rounded
            return process
    return None


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _end_tree(record: Spawned, is_our_child: bool = False) -> None:
    """The group holds those whose parent has gone, and the tree holds those who left the group."""
    tree = []
    if leader := _find(record.pid, record.started_at):
        with suppress(psutil.Error):
            tree = [leader, *leader.children(recursive=True)]
    elif not is_our_child:
        return  # that number may be a stranger's by now
    for force in (False, True):
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(record.pid, signal.SIGKILL if force else signal.SIGTERM)
        for process in tree:
            with suppress(psutil.Error):
                if force:
                    process.kill()
                else:
                    process.terminate()
        deadline = time.monotonic() + _GRACE_SECONDS
        while any(map(_is_alive, tree)) and time.monotonic() < deadline:
            time.sleep(0.02)
