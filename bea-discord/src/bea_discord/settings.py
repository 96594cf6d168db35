"""The skill's settings."""

import re
from typing import Literal

import attrs

import bea

Mode = Literal["off", "mention", "chatty"]
Reactivity = Literal["strict", "loose", "chatty"]

_TOKEN = re.compile(r"[\w-]+\.[\w-]+\.[\w-]+", re.ASCII)
_SINGLE_IDS = ("admin_id", "guild_id", "bound_channel", "roster_channel")
_ID_LISTS = ("allowed_users", "trusted_roles", "allowed_channels", "private_places", "channels")
NEW_TOKEN = (
    "Make one at discord.com/developers/applications, under Bot, Reset Token. "
    "Then run `bea config set skills.discord.token`, or set DISCORD_TOKEN."
)


@attrs.frozen
class DiscordSettings:
    """These are the settings under `skills.discord`."""

    token: str = bea.setting("", "The bot's token, from the developer portal.", env="DISCORD_TOKEN", secret=True)
    admin_id: str = bea.setting(
        "",
        "Your numeric user id. It makes you her owner there.",
        alias="skills.discord.owner_id",
        env=("DISCORD_ADMIN_ID", "BOT_OWNER_DISCORD_ID"),
    )
    allowed_users: tuple[str, ...] = bea.setting(
        (), "Ids of people who are trusted and may send her DMs.", env="BOT_ALLOWED_USERS"
    )
    trusted_roles: tuple[str, ...] = bea.setting((), "Ids of roles whose holders are trusted.")
    access_mode: Literal["auto", "strict", "boost", "open"] = bea.setting(
        "auto",
        "Whom she hears. `strict`: only the trusted. `boost`: everyone in a server. `open`: their DMs too. "
        "`auto` is strict once `allowed_users` names anyone, and boost until then.",
    )
    allowed_channels: tuple[str, ...] = bea.setting(
        (), "Ids of channels, categories or servers. Once it names any, all others are off."
    )
    default_mode: Mode = bea.setting("mention", "The mode of a channel that has none of its own.")
    channels: dict[str, Mode] = bea.setting(attrs.Factory(dict), "Modes, by the id of a channel, category or server.")
    bound_channel: str = bea.setting("", "As `/bind` there, which overrides it.", env="BOT_TEXT_CHANNEL_ID")
    private_places: tuple[str, ...] = bea.setting((), "Ids of servers, categories or channels as private as a DM.")
    link_previews: bool = bea.setting(False, "Let Discord fetch and preview the links in her messages.")
    read_images: bool = bea.setting(True, "Show her the images that people attach.")
    auto_leave_seconds: float = bea.setting(120.0, "How long she stays in an empty call. 0 is for ever.", minimum=0)
    invite_max_age_seconds: int = bea.setting(3600, "How long her invitations last.", minimum=0, maximum=604_800)
    invite_max_uses: int = bea.setting(1, "How often one can be used.", minimum=0, maximum=100)
    show_budget: bool = bea.setting(True, "Show the day's budget use in her presence.")
    reactivity: Reactivity = bea.setting("strict", "How she treats other bots.", env="BOT_DEFAULT_REACTIVITY")
    roster_channel: str = bea.setting("", "The id of the channel where bots announce.", env="BOT_ROSTER_CHANNEL_ID")
    workdir: str = bea.setting("", "The folder that `/announce` claims for her.", env="BOT_WORKDIR")
    guild_id: str = bea.setting("", "Offer slash commands in this server only.", env="DISCORD_GUILD_ID")
    api_url: str = bea.setting("https://discord.com/api/v10", "The REST API's address.")

    def __attrs_post_init__(self) -> None:
        if not self.api_url.startswith(("https://", "http://")):
            raise ValueError("api_url must begin with https:// or http://")
        given = [(key, getattr(self, key)) for key in _SINGLE_IDS if getattr(self, key).strip()]
        given += [(key, value) for key in _ID_LISTS for value in getattr(self, key)]
        for key, value in given:
            if not id_in(value):
                raise ValueError(
                    f"{key} takes numeric ids, not {value!r}. "
                    "Turn on Developer Mode in Discord's advanced settings, then right-click and copy the id"
                )

    @property
    def bare_token(self) -> str:
        """Raises ConfigError. It may be missing while the owner fills in the settings, but not at the start."""
        token = self.token.strip().removeprefix("Bot ")
        if not _TOKEN.fullmatch(token):
            raise bea.ConfigError(f"It needs a bot token, which has three parts joined by dots. {NEW_TOKEN}")
        return token


def id_in(text: str) -> int:
    """The id in a number, a mention, a channel's link or a conversation. 0 if there is none."""
    found = re.fullmatch(r"(?:discord:|<[@#][!&]?|https://\S+/)?([0-9]{1,19})>?", text.strip())
    return int(found[1]) if found and int(found[1]) < 2**63 else 0
