"""The real `bea` command, in a process of its own."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

_PRIVATE_ENDINGS = ("_KEY", "_TOKEN", "_SECRET", "_BASE_URL")


def run_bea(
    home: Path,
    *arguments: object,
    plugins: str = "",
    input: str | bytes = "",
    environment: Mapping[str, str] | None = None,
    timeout: float = 100,
) -> subprocess.CompletedProcess[str]:
    """Run it to its end, with only those `plugins` and none of your own keys."""
    command = [sys.executable, "-m", "bea", *map(str, arguments)]
    data = input.encode() if isinstance(input, str) else input
    done = subprocess.run(
        command, input=data, env=_environment(home, plugins, environment), capture_output=True, timeout=timeout
    )
    return subprocess.CompletedProcess(command, done.returncode, done.stdout.decode(), done.stderr.decode())


class Process:
    """A running `bea --stdio`, to be used in a `with` block."""

    def __init__(
        self, home: Path, *arguments: str, plugins: str = "", environment: Mapping[str, str] | None = None
    ) -> None:
        self.events: list[dict[str, Any]] = []
        """Those read so far."""
        self._unread = queue.Queue[dict[str, Any] | None]()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.popen = subprocess.Popen(
            [sys.executable, "-m", "bea", "--stdio", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=_environment(home, plugins, environment),
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.kill()
        with contextlib.suppress(OSError), self._log, self.popen:
            pass

    @property
    def log(self) -> str:
        """What it has written to stderr."""
        self._log.seek(0)
        return self._log.read().decode()

    def tell(self, text: str, **fields: object) -> None:
        """Send one line, with any more fields of a stdio perception."""
        assert self.popen.stdin
        self.popen.stdin.write(json.dumps({"text": text, **fields}).encode() + b"\n")
        self.popen.stdin.flush()

    def expect(self, type: str, timeout: float = 60) -> dict[str, Any]:
        """Read on to the next event of that type."""
        with contextlib.suppress(queue.Empty):
            while event := self._unread.get(timeout=timeout):
                self.events.append(event)
                if event["type"] == type:
                    return event
        raise AssertionError(f"No {type} came. Last events: {self.events[-5:]}. Log: {self.log}")

    def finish(self, timeout: float = 60) -> int:
        """End the input, and return the exit code."""
        assert self.popen.stdin
        self.popen.stdin.close()
        return self._collect(timeout)

    def kill(self) -> None:
        """End it as a crash would."""
        self.popen.kill()
        self._collect(10)

    def _collect(self, timeout: float) -> int:
        code = self.popen.wait(timeout)
        self._reader.join(timeout)
        self.events += filter(None, [self._unread.get() for _ in range(self._unread.qsize())])
        return code

    def _read(self) -> None:
        for line in self.popen.stdout or ():
            if line.endswith(b"\n"):  # a kill may cut the last one
                self._unread.put(json.loads(line))
        self._unread.put(None)


def _environment(home: Path, plugins: str, more: Mapping[str, str] | None) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.endswith(_PRIVATE_ENDINGS)}
    return {**inherited, "BEA_HOME": str(home), "BEA_PLUGINS": plugins, **(more or {})}
