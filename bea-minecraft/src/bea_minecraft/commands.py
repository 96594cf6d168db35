"""`bea minecraft`."""

import click

import bea


@click.group()
def minecraft() -> None:
    """Her Minecraft body."""


@minecraft.command()
@bea.with_host
async def install(host: bea.Host) -> None:
    """Download the headless body now, and not on first use."""
    from bea_minecraft.body.install import install

    click.echo(f"The headless body is in {await install(host, host.settings.view)}.")


@minecraft.command()
@bea.with_host
async def view(host: bea.Host) -> None:
    """Print the address of her view, for a browser source."""
    from bea_minecraft.body.sidecar import view_key

    if not host.settings.view:
        raise bea.ConfigError("The view is off. Run `bea config set skills.minecraft.view true`.")
    click.echo(f"http://127.0.0.1:{host.settings.view_port}/{await view_key(host)}/")
