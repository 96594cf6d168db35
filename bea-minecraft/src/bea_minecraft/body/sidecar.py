"""Running the headless body. It lives for one visit to the server, and ends when its stdin closes."""

import contextlib
import json
import os
import re
import secrets
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

import anyio
from anyio.abc import ByteReceiveStream, Process
from anyio.streams.buffered import BufferedByteReceiveStream

import bea
from bea_minecraft.body.install import find_node, install
from bea_minecraft.settings import MinecraftSettings

_MAIN = ("--require", "tsx/cjs", "src/main.ts")
_JOIN_SECONDS = 90
_SIGN_IN_SECONDS = 900  # the life of Microsoft's code
_ERROR_BYTES = 8000
_VARIABLES = ("PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "NODE_EXTRA_CA_CERTS")


class _StoppedError(bea.BeaError):
    """The process ended with no report of why."""


class BodyAddress(NamedTuple):
    """The headless body listens here, and takes only this secret."""

    url: str
    secret: str


class Sidecar:
    """This starts the Node process of the headless body, reads its reports, and ends it.

    Attributes:
        view: the address of her view, while there is one.
    """

    def __init__(self, settings: MinecraftSettings, host: bea.Host) -> None:
        self._settings = settings
        self._host = host
        self._errors = b""
        self.view = ""

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[BodyAddress]:
        """Once she is in the game, gives the socket's address and its secret. Raises when the process ends."""
        node = await find_node()
        folder = await install(self._host, self._settings.view)
        options = await self._options()
        process = await anyio.open_process([node, *_MAIN], cwd=folder, env=_environment())
        assert process.stdin
        assert process.stdout
        assert process.stderr
        reports = BufferedByteReceiveStream(process.stdout)
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._log, process.stderr)
                try:
                    with anyio.move_on_after(_JOIN_SECONDS) as deadline:
                        await process.stdin.send(json.dumps(options).encode() + b"\n")
                        port = await self._read_until_port(reports, deadline)
                except (_StoppedError, anyio.BrokenResourceError, ConnectionError):
                    await anyio.sleep(0.2)  # so that its error output has arrived
                    raise _does_not_start(self._host, self._errors) from None
                if deadline.cancelled_caught:
                    raise bea.BeaError(f"The server did not let {self._host.config.persona.name} in, in time.")
                tasks.start_soon(self._read_until_port, reports, deadline)  # only a fault can follow
                try:
                    yield BodyAddress(f"ws://127.0.0.1:{port}", options["secret"])
                except bea.BeaError:
                    await anyio.sleep(1)  # the process's own account of it is the better one
                    raise
                tasks.cancel_scope.cancel()
        finally:
            self.view = ""
            await _end(process)

    async def _options(self) -> dict[str, Any]:
        settings = self._settings
        await anyio.Path(self._host.home, "secrets").mkdir(mode=0o700, exist_ok=True)
        options: dict[str, Any] = {
            "host": settings.address.host,
            "port": settings.address.port,
            "username": settings.username,
            "auth": settings.auth,
            "version": settings.version.strip(),
            "accounts": str(self._host.home.absolute() / "secrets/minecraft"),
            "secret": secrets.token_urlsafe(),
        }
        if settings.view:
            options["view"] = {"port": settings.view_port, "key": await view_key(self._host)}
        return options

    async def _read_until_port(self, reports: BufferedByteReceiveStream, deadline: anyio.CancelScope) -> int:
        while True:
            try:
                line = await reports.receive_until(b"\n", 1_000_000)
            except anyio.IncompleteRead:
                raise _StoppedError("The headless body stopped.") from None
            if not line.startswith(b'{"'):  # its libraries print too
                continue
            match json.loads(line):
                case {"port": int(port)}:
                    return port
                case {"view": str(address)}:
                    self.view = address
                case {"warning": str(warning)}:
                    self._host.notify(warning)
                case {"sign_in": {"url": url, "code": code}}:
                    deadline.deadline = anyio.current_time() + _SIGN_IN_SECONDS
                    request = f"To sign in to Minecraft, open {url} and enter {code}."
                    self._host.status(request)
                    self._host.notify(request)
                case {"fault": str(fault), "final": final}:
                    error_class = bea.ConfigError if final else bea.BeaError
                    raise error_class(bea.printable(fault)[:500])

    async def _log(self, errors: ByteReceiveStream) -> None:
        self._errors = b""
        async for chunk in errors:
            self._errors = (self._errors + chunk)[-_ERROR_BYTES:]
            self._host.log.debug("The headless body: %s", chunk.decode(errors="replace").rstrip())


async def view_key(host: bea.Host) -> str:
    """It lasts, so that OBS is set up once."""
    key = await host.load_secret("view-key")
    if not key:
        key = secrets.token_hex(16)
        await host.save_secret("view-key", key)
    return key


async def ask_sidecar(host: bea.Host, question: dict[str, Any]) -> dict[str, Any]:
    """One answer without joining a game: to `{"recipes": version}` or `{"ping": server}`."""
    node = await find_node()
    folder = await install(host, host.settings.view)
    answer = await anyio.run_process([node, *_MAIN, json.dumps(question)], cwd=folder, env=_environment(), check=False)
    if not answer.stdout.startswith(b"{"):
        raise _does_not_start(host, answer.stderr)
    return dict(json.loads(answer.stdout))


def _does_not_start(host: bea.Host, errors: bytes) -> bea.BeaError:
    said = re.search(r"^\w*Error\b.{0,200}", bea.printable(errors.decode(errors="replace")), re.MULTILINE)
    cure = f"Delete {host.cache / 'minecraft'} to install it anew."
    cause = f" ({said[0]})" if said else ""
    return bea.BeaError(f"The headless body does not start{cause}. {cure}")


def _environment() -> dict[str, str]:
    """Without her keys: this process reads what strangers send."""
    return {name: os.environ[name] for name in _VARIABLES if name in os.environ}


async def _end(process: Process) -> None:
    with anyio.CancelScope(shield=True):
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.aclose()
