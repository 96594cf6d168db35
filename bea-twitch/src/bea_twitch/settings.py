"""The skill's settings."""

import re

import attrs

import bea

_CHANNEL = re.compile(r"(?:.*twitch\.tv/(?:popout/|moderator/)?|[#@])?(\w{1,25})(?:[/?#].*)?", re.ASCII)


@attrs.frozen
class TwitchSettings:
    """These are the settings under `skills.twitch`."""

    channel: str = bea.setting("", "The channel's name, or its address.")
    nick: str = bea.setting("", "The account that `oauth_token` belongs to. Empty asks Twitch.")
    oauth_token: str = bea.setting(
        "", "A token for writing in chat, if you do not use `bea twitch login`.", env="TWITCH_OAUTH_TOKEN", secret=True
    )
    client_id: str = bea.setting("", "Your app's, for `bea twitch login`.", env="TWITCH_CLIENT_ID")
    client_secret: str = bea.setting("", "Only for a confidential app.", env="TWITCH_CLIENT_SECRET", secret=True)
    chatter_salience: float = bea.setting(
        0.4, "How much chat that is not for her matters. At 0 she only answers.", minimum=0, maximum=1
    )
    say_rate_limit: int = bea.setting(
        19, "Messages in 30 seconds. Twitch allows 20, or 100 to a moderator.", minimum=1, maximum=100
    )
    announce_subs: bool = bea.setting(True, "Tell her of subs and gifts.")
    announce_raids: bool = bea.setting(True, "Tell her of raids.")
    bots: tuple[str, ...] = bea.setting(
        ("nightbot", "streamelements", "streamlabs", "moobot", "fossabot"), "Accounts that are bots."
    )
    irc_url: str = bea.setting("wss://irc-ws.chat.twitch.tv:443", "Chat's address: wss, ws, ircs or irc.")
    api_url: str = bea.setting("https://api.twitch.tv/helix", "The API's address.")
    auth_url: str = bea.setting("https://id.twitch.tv", "The sign-in service's address.")
    eventsub_url: str = bea.setting("wss://eventsub.wss.twitch.tv/ws", "EventSub's address.")

    @property
    def channel_login(self) -> str:
        if match := _CHANNEL.fullmatch(self.channel.strip().lower()):
            return match[1]
        raise bea.ConfigError("It needs a channel. Run `bea config set skills.twitch.channel NAME`.")

    @property
    def conversation(self) -> str:
        return f"twitch:{self.channel_login}"
