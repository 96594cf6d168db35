"""`bea discord`."""

import click

import bea


@click.group()
def discord() -> None:
    """Add her to a Discord server, and check that she works there."""


@discord.command()
@bea.with_host
async def invite(host: bea.Host) -> None:
    """Print the link that adds her to a server, with just the permissions that she needs."""
    from bea_discord.checks import invite_link

    click.echo(await invite_link(host.settings))


@discord.command()
@click.option("--no-call", is_flag=True, help="Check text only.")
@click.option("--wait", default=45.0, show_default=True, help="Seconds to wait for you at each step.")
@bea.with_host
async def selftest(host: bea.Host, no_call: bool, wait: float) -> None:
    """Check text and a call on your own server. It takes a minute, and no model."""
    from bea_discord.selftest import run

    await run(host, click.echo, with_call=not no_call, wait=wait)
