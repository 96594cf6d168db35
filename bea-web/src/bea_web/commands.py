"""`bea dashboard`."""

import os

import click

import bea
from bea_web.access import passes


@click.group()
def dashboard() -> None:
    """Get into the dashboard."""


@dashboard.command()
@click.option("--port", type=click.IntRange(1, 65535), help="If she was started with --port.")
@bea.with_host
async def link(host: bea.Host, port: int | None) -> None:
    """Print a link that signs a browser in. It works for a day."""
    port = port or host.settings.port
    if not port:
        raise bea.ConfigError("The dashboard takes a free port at each start. Give the one that she printed as --port.")
    address = host.settings.address(port)
    click.echo(passes.sign_in_link(address, await _token(host), host.clock.now()))


@dashboard.command()
@click.option("--new", is_flag=True, help="Replace it, which signs every browser and script out.")
@bea.with_host
async def token(host: bea.Host, new: bool) -> None:
    """Print the token that scripts send as `Authorization: Bearer`."""
    if new and os.environ.get("BEA_WEB_TOKEN"):
        raise bea.ConfigError("The variable BEA_WEB_TOKEN sets the token. Change it there, and restart her.")
    click.echo(await _token(host, new=new))


async def _token(host: bea.Host, *, new: bool = False) -> str:
    if new or not host.settings.token:
        await passes.save_new_token(host)
    return str(host.settings.token)
