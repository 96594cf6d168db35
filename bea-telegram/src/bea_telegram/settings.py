"""The skill's settings."""

import re

import attrs

import bea

_TOKEN = re.compile(r"\d+:[\w-]+", re.ASCII)


@attrs.frozen
class TelegramSettings:
    """These are the settings under `skills.telegram`."""

    token: str = bea.setting("", "The bot's token, from @BotFather.", env="TELEGRAM_TOKEN", secret=True)
    owner_id: str = bea.setting("", "Your numeric user id. Pairing fills it in.")
    allowed_chats: tuple[str, ...] = bea.setting((), "Ids or @names of the chats that get in. `*` is all of them.")
    private_chats: tuple[str, ...] = bea.setting((), "Ids of groups that are private despite a public username.")
    public_chats: tuple[str, ...] = bea.setting((), "Ids of groups that are public although they have no username.")
    group_salience: float = bea.setting(
        0.6, "How much group talk that is not for her matters. At 0 she only answers.", minimum=0, maximum=1
    )
    read_media: bool = bea.setting(True, "Show her photos and stickers.")
    transcribe_voice: bool = bea.setting(True, "Transcribe voice notes, if the voice skill is on.")
    reactions: bool = bea.setting(True, "Let her give and see reactions.")
    api_id: int = bea.setting(0, "With `api_hash`, connect through Telethon.", env="TELEGRAM_API_ID", minimum=0)
    api_hash: str = bea.setting("", "From my.telegram.org, with `api_id`.", env="TELEGRAM_API_HASH", secret=True)
    api_url: str = bea.setting("https://api.telegram.org", "The Bot API's address.")

    def __attrs_post_init__(self) -> None:
        if self.owner_id.strip() and not self.owner_id.strip().isdecimal():
            raise ValueError("owner_id must be a number, since names change hands. Leave it empty to pair by a code")

    def check(self) -> None:
        """What may be missing while the owner is still filling in the settings, but not when the skill starts."""
        if not _TOKEN.fullmatch(self.token):
            raise bea.ConfigError(
                "It needs a bot token, such as 123456:ABC…, which @BotFather gives. "
                "Run `bea config set skills.telegram.token`, or set TELEGRAM_TOKEN."
            )
        if bool(self.api_id) != bool(self.api_hash):
            raise bea.ConfigError("Set both skills.telegram.api_id and api_hash, or neither.")
