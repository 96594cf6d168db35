"""What can be checked without the gateway."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import hikari

import bea
from bea_discord.connection import NO_INTENT, open_rest, setup_faults
from bea_discord.places import NEEDED, cure_for
from bea_discord.settings import DiscordSettings

_READS_MESSAGES = (
    hikari.ApplicationFlags.MESSAGE_CONTENT_INTENT | hikari.ApplicationFlags.MESSAGE_CONTENT_INTENT_LIMITED
)


async def invite_link(settings: DiscordSettings) -> str:
    async with _asking(settings) as rest:
        return _link(await rest.fetch_application())


async def examine(settings: DiscordSettings) -> list[bea.Finding]:
    async with _asking(settings) as rest:
        application, guilds = await rest.fetch_application(), await rest.fetch_my_guilds()
    if not application.flags & _READS_MESSAGES:
        raise bea.ConfigError(NO_INTENT)
    warnings = [
        cure_for(NEEDED & ~guild.my_permissions, guild.name)
        for guild in guilds
        if NEEDED & ~guild.my_permissions and not guild.my_permissions & hikari.Permissions.ADMINISTRATOR
    ]
    if not guilds:
        warnings.append(f"She is in no server yet. Add her with {_link(application)}")
    if not settings.admin_id.strip():
        guess = f"The application is that of {application.owner.username}, {application.owner.id}."
        warnings.append(f"She has no owner. Put your user id in skills.discord.admin_id. {guess}")
    if application.is_bot_public:
        warnings.append("Anyone can add her to a server, and spend your budget. Turn off Public Bot in the portal.")
    return [bea.Finding(f"The token is that of {application.name}."), *(bea.Finding(w, "warning") for w in warnings)]


def _link(application: hikari.Application) -> str:
    query = f"client_id={application.id}&scope=bot+applications.commands&permissions={int(NEEDED)}"
    return f"https://discord.com/oauth2/authorize?{query}"


@asynccontextmanager
async def _asking(settings: DiscordSettings) -> AsyncIterator[hikari.api.RESTClient]:
    try:
        with setup_faults():
            async with open_rest(settings) as rest:
                yield rest
    except hikari.HTTPError as error:
        raise bea.BeaError(f"Discord cannot be reached at {settings.api_url}: {error.message}") from None
