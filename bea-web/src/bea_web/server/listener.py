"""The listening socket, and uvicorn on it inside Bea's own loop."""

import errno
import ipaddress
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anyio

import bea
from bea_web.settings import DashboardSettings

BUNDLE = Path(__file__).parents[1] / "dist"
NO_BUNDLE = "The dashboard's pages were not built. Install bea-web again, or run `npm run build` in its frontend."
_STRONG_TOKEN = 16
_MAX_CONNECTIONS = 500
_MAX_SOCKET_MESSAGE = 4096  # browsers only listen


def listen(settings: DashboardSettings) -> socket.socket:
    place = f"{settings.host}, port {settings.port}"
    try:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        listening = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise bea.BeaError(
                f"Port {settings.port} is in use. Stop what uses it, or choose another --port."
            ) from None
        raise bea.ConfigError(f"Cannot listen on {place}: {error.strerror}. Check --host and --port.") from None
    except (TypeError, UnicodeError):  # what the resolver raises for a name that cannot be one
        raise bea.ConfigError(f"Cannot listen on {place}. Check --host.") from None
    if is_exposed(listening) and len(settings.token) < _STRONG_TOKEN:
        listening.close()
        raise bea.ConfigError(f"Beyond loopback, BEA_WEB_TOKEN must have {_STRONG_TOKEN} characters or more.")
    # Its connections inherit this. asyncio sets it only on sockets that it made itself.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def is_exposed(listening: socket.socket) -> bool:
    return not ipaddress.ip_address(listening.getsockname()[0]).is_loopback


def exposure_warning(settings: DashboardSettings) -> str:
    return (
        f"The dashboard listens on {settings.host}, beyond loopback, and plain HTTP can be read on the way. "
        "Outside a network that you trust, put it behind HTTPS or a VPN."
    )


def examine(settings: DashboardSettings) -> list[bea.Finding]:
    built = (BUNDLE / "index.html").is_file()
    findings = [bea.Finding("The pages are built.") if built else bea.Finding(NO_BUNDLE, "fault")]
    if settings.host not in ("localhost", "::1") and not settings.host.startswith("127."):
        findings.append(bea.Finding(exposure_warning(settings), "warning"))
    if 0 < len(settings.token) < _STRONG_TOKEN:
        findings.append(bea.Finding("The token is easy to guess. Run `bea dashboard token --new`.", "warning"))
    return findings


async def serve(app: Any, listening: socket.socket, *, on_close: Callable[[], None]) -> None:
    """Until cancelled. Requests under way then get a moment, as one of them may be what restarts the dashboard."""
    import uvicorn

    config = uvicorn.Config(
        app,
        interface="asgi3",
        ws="websockets-sansio",
        ws_max_size=_MAX_SOCKET_MESSAGE,
        ws_per_message_deflate=False,
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        limit_concurrency=_MAX_CONNECTIONS,
        timeout_graceful_shutdown=2,
    )
    # `Server.serve` would take over the process's signals, so these are its steps.
    await anyio.to_thread.run_sync(config.load)
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    await server.startup([listening.dup()])
    try:
        await server.main_loop()
    finally:
        on_close()
        with anyio.CancelScope(shield=True):
            await server.shutdown()
            for connection in list(server.server_state.connections):  # those that stopped reading
                connection.transport.abort()
