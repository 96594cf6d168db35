"""Telling a server of one's own from a hosted one."""

import ipaddress
from urllib.parse import urlsplit

_PRIVATE_ENDINGS = (".localhost", ".local", ".lan", ".internal", ".home.arpa", ".ts.net")


def is_own_server(url: str) -> bool:
    """Whether the address is on loopback or a private network. No name is looked up, so a doubtful one is hosted."""
    try:
        host = (urlsplit(url).hostname or "").removesuffix(".")
    except ValueError:
        return False
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return bool(host) and ("." not in host or host.endswith(_PRIVATE_ENDINGS))
