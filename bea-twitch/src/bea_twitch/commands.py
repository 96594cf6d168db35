"""`bea twitch`."""

import click

import bea


@click.group()
def twitch() -> None:
    """Connect her to Twitch."""


@twitch.command()
@click.option("--events", is_flag=True, help="Sign in as the broadcaster, for follows and channel-point rewards.")
@bea.with_host
async def login(host: bea.Host, events: bool) -> None:
    """Sign in the account that she writes as."""
    from bea_twitch.accounts import SIGNED_IN, Account, Role

    settings = host.settings
    channel = settings.channel_login
    if not settings.client_id:
        raise bea.ConfigError(
            "It needs an app. Register one at https://dev.twitch.tv/console/apps with the client type Public, "
            "then run `bea config set skills.twitch.client_id ID`."
        )
    whom = f"the broadcaster, {channel}" if events else f"the account that {host.config.persona.name} writes as"

    def show(address: str, code: str) -> None:
        click.echo(f"Open {address} as {whom}, and confirm the code {code}. Waiting…", err=True)

    role: Role = "events" if events else "chat"
    signed_in = await Account(role, settings, host).sign_in(show)
    await host.record(bea.Event(SIGNED_IN, data={"role": role}))
    if events and signed_in.name != channel:
        raise bea.BeaError(f"That was {signed_in.name}. Sign in to Twitch as {channel}, and run this again.")
    click.echo(f"Signed in as {signed_in.name}.")
