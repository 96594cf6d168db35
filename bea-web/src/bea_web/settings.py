"""The dashboard's settings."""

from urllib.parse import urlsplit

from attrs import frozen

from bea import setting


@frozen
class DashboardSettings:
    """The settings under `skills.dashboard`."""

    host: str = setting("127.0.0.1", "The address to listen on. `0.0.0.0` opens it to your network.", flag="--host")
    port: int = setting(8000, "The dashboard's port. 0 takes a free one.", flag="--port", minimum=0, maximum=65535)
    token: str = setting(
        "", "Opens the dashboard. A new one signs everyone out; empty makes one.", env="BEA_WEB_TOKEN", secret=True
    )
    allowed_origins: tuple[str, ...] = setting(
        (),
        "Other addresses that the dashboard is reached at or called from, such as `https://bea.example.org`.",
        env="BEA_ALLOWED_ORIGINS",
    )

    def __attrs_post_init__(self) -> None:
        if not self.host.strip():
            raise ValueError('host must be an address, such as "127.0.0.1"')
        self.origins()

    def origins(self) -> frozenset[str]:
        """As browsers write them."""
        return frozenset(map(_origin, self.allowed_origins))

    def address(self, port: int) -> str:
        """Where a browser on this machine finds it."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _origin(typed: str) -> str:
    url = urlsplit(typed.strip().lower())
    if url.scheme not in ("http", "https") or not url.hostname or "*" in url.netloc:
        raise ValueError(f'allowed_origins has "{typed}"; name each site in full, such as "https://bea.example.org"')
    usual_port = ":443" if url.scheme == "https" else ":80"
    return f"{url.scheme}://{url.netloc.removesuffix(usual_port)}"
