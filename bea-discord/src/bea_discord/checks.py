"""What can be checked without the gateway."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import hikari

import bea
from bea_discord.connection import NO_INTENT, explaining_setup_errors, open_rest
from bea_discord.places import NEEDED, cure_for
from bea_discord.settings import DiscordSettings

_READS_MESSAGES = (
    hikari.ApplicationFlags.MESSAGE_CONTENT_INTENT | hikari.ApplicationFlags.MESSAGE_CONTENT_INTENT_LIMITED
)


async def invite_link(settings: DiscordSettings) -> str:
    async with _open_rest_explaining_errors(settings) as rest:
        return _link(await rest.fetch_application())


async def examine(host: bea.Host) -> list[bea.Finding]:
    settings: DiscordSettings = host.settings
    persona = host.config.persona
    async with _open_rest_explaining_errors(settings) as rest:
        application = await rest.fetch_application()
        guilds = await rest.fetch_my_guilds()
    if not application.flags & _READS_MESSAGES:
        raise bea.ConfigError(NO_INTENT)
    warnings = []
    for guild in guilds:
        missing = NEEDED & ~guild.my_permissions
        if missing and not guild.my_permissions & hikari.Permissions.ADMINISTRATOR:
            warnings.append(cure_for(missing, guild.name, host))
    if not guilds:
        warnings.append(f"{persona.name} is in no server yet. Add {persona.object} with {_link(application)}")
    if not settings.admin_id.strip():
        guess = f"The application is that of {application.owner.username}, {application.owner.id}."
        warnings.append(f"{persona.name} has no owner. Put your user id in skills.discord.admin_id. {guess}")
    if application.is_bot_public:
        warnings.append("Anyone can add the bot to a server, and spend your budget. Turn off Public Bot in the portal.")
    findings = [bea.Finding(f"The token is that of {application.name}.")]
    return findings + [bea.Finding(warning, "warning") for warning in warnings]


def _link(application: hikari.Application) -> str:
    query = f"client_id={application.id}&scope=bot+applications.commands&permissions={int(NEEDED)}"
    return f"https://discord.com/oauth2/authorize?{query}"


@asynccontextmanager
async def _open_rest_explaining_errors(settings: DiscordSettings) -> AsyncIterator[hikari.api.RESTClient]:
    try:
        with explaining_setup_errors():
            async with open_rest(settings) as rest:
                yield rest
    except hikari.HTTPError as error:
        raise bea.BeaError(f"Discord cannot be reached at {settings.api_url}: {error.message}") from None
