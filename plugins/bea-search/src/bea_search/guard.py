"""Which addresses she may read: public ones only. Nothing here touches the network."""

import socket
from ipaddress import IPv4Address, ip_address, ip_network

import httpx

import bea

MAX_URL_CHARACTERS = 2000
NOT_PUBLIC = "That is not a public address."
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# What `is_global` passes in some version of Python: protocol assignments, tunnels that wrap an IPv4 address,
# examples, and Azure's host agent.
_SPECIAL = [
    ip_network(network)
    for network in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2001::/23", "2002::/16", "3fff::/20")
]
_LOCAL_ENDINGS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if ip in _NAT64:
        ip = IPv4Address(int(ip) & 0xFFFF_FFFF)
    routed = ip.is_global and not ip.is_multicast and (ip.version == 4 or ip in _GLOBAL_UNICAST)
    return routed and not any(ip in network for network in _SPECIAL)


def checked_url(text: str) -> httpx.URL:
    """Refuses all that can be refused by its spelling. A name's addresses must still be checked."""
    if len(text) > MAX_URL_CHARACTERS:
        raise bea.ToolError(f"An address may have {MAX_URL_CHARACTERS:,} characters.")
    try:
        url = httpx.URL(text.strip() if "://" in text else f"https://{text.strip()}")
        host = url.raw_host.decode().lower().rstrip(".")
    except (httpx.InvalidURL, ValueError):
        raise bea.ToolError("That is not a web address.") from None
    if url.scheme not in ("http", "https") or url.userinfo or not 0 < (url.port or 80) < 65536:
        raise bea.ToolError("Only http and https addresses, with no login in them, can be read.")
    literal = _literal(host)
    is_public_name = "." in host and not host.endswith(_LOCAL_ENDINGS)
    may_be_public = is_public(literal) if literal else is_public_name
    if not may_be_public:
        raise bea.ToolError(NOT_PUBLIC)
    return url


def _literal(host: str) -> str | None:
    """The address that the host spells out, in octal, hexadecimal and short forms too."""
    try:
        return host if ":" in host else socket.inet_ntoa(socket.inet_aton(host))
    except (OSError, ValueError):
        return None
