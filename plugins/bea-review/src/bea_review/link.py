"""The key in a moderator's link."""

import secrets

import bea

LINK_CHANGED = "review.link_changed"
_SECRET = "moderator"


async def load_key(host: bea.Host) -> str:
    """Empty while there is no link."""
    return await host.load_secret(_SECRET)


async def replace_key(host: bea.Host, *, revoke: bool = False) -> str:
    """The earlier link stops working at once."""
    key = "" if revoke else secrets.token_urlsafe(24)
    await host.save_secret(_SECRET, key)
    await host.record(bea.Event(LINK_CHANGED))
    return key


def page_path(key: str) -> str:
    return f"/review/link/{key}/page/"
