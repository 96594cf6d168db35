"""The `twitch` skill. The rest of the package is imported only when it is used, so that `bea` starts fast."""

import bea
from bea_twitch import commands
from bea_twitch.settings import TwitchSettings


class Twitch:
    """She reads Twitch chat, writes in it, and hears of subs, raids and cheers."""

    Settings = TwitchSettings
    commands = (commands.twitch,)
    setup = bea.Setup(("stream", "full"), asks=("channel",))

    def __init__(self, settings: TwitchSettings, host: bea.Host) -> None:
        from bea_twitch.running_channel import RunningChannel

        self._channel = RunningChannel(settings, host)

    @staticmethod
    async def doctor(host: bea.Host) -> list[bea.Finding]:
        from bea_twitch.running_channel import examine

        return await examine(host)

    @bea.hookimpl
    async def perceive(self) -> None:
        await self._channel.run()

    @bea.hookimpl
    def outlets(self) -> list[bea.Outlet]:
        return self._channel.outlets()

    @bea.hookimpl
    def observe(self, event: bea.Event) -> None:
        self._channel.observe(event)
