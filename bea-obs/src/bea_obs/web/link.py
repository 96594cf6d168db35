"""The browser source's address."""

import secrets

import bea

LIVE = "/stage/live/{key}"


async def save_new_key(host: bea.Host) -> None:
    await host.owner.save({f"skills.{host.name}.link_key": secrets.token_urlsafe(24)})


def path_for(key: str) -> str:
    return f"{LIVE.format(key=key)}/index.html"


async def link(host: bea.Host, port: int | None = None) -> str:
    """For a command, which has no running dashboard to ask."""
    values = {setting.path: setting.value for setting in host.owner.settings()}
    if "skills.dashboard.port" not in values:
        raise bea.BeaError("The browser source is served by the dashboard. Install bea-web.")
    port = port or values["skills.dashboard.port"]
    if not port:
        raise bea.ConfigError("A browser source needs a port that stays the same. Set skills.dashboard.port.")
    if not host.settings.link_key:
        await save_new_key(host)
    listens_on = values["skills.dashboard.host"]
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(listens_on, listens_on)
    place = f"[{name}]" if ":" in name else name
    return f"http://{place}:{port}{path_for(host.settings.link_key)}"
