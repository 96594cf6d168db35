"""`bea discord selftest`: a message each way, and then an echo in a call. It needs neither a model nor bea-voice."""

from collections import deque
from collections.abc import Callable

import anyio
import hikari

import bea
from bea_discord import checks, connection
from bea_discord.access import Access
from bea_discord.calls.opus import FRAME_BYTES
from bea_discord.calls.voice_connection import VoiceConnection
from bea_discord.places import TO_CALL, Places, cure_for
from bea_discord.text.delivery import Delivery

_ECHO_FRAMES = 100  # two seconds
Tell = Callable[[str], None]


class _Echo:
    """This records one person, and then plays them back."""

    def __init__(self, user: int) -> None:
        self._user = user
        self._recorded = bytearray()
        self.unplayed: deque[bytes] = deque()
        self.is_full = False

    def listens_to(self, user: int) -> bool:
        return user == self._user and not self.is_full

    def hear(self, user: int, pcm: bytes) -> None:
        if any(pcm) and not self.is_full:
            self._recorded += pcm
            if len(self._recorded) >= _ECHO_FRAMES * FRAME_BYTES:
                self.is_full = True
                sound = bytes(self._recorded)
                self.unplayed += (sound[n * FRAME_BYTES : (n + 1) * FRAME_BYTES] for n in range(_ECHO_FRAMES))

    def pull(self) -> bytes | None:
        return self.unplayed.popleft() if self.unplayed else None


async def run(host: bea.Host, tell: Tell, *, with_call: bool, wait: float) -> None:
    """Raises BeaError at the first step that fails."""
    for finding in await checks.examine(host):
        tell(finding.text)
    access = Access(host.settings, host)
    if not access.owner:
        raise bea.ConfigError("The test talks to you, so it needs skills.discord.admin_id.")
    try:
        async with connection.open_gateway(host.settings) as bot:
            await connection.start(bot)
            tell("Connected to the gateway.")
            places = Places(bot.rest)
            places.cache = bot.cache
            await _check_text(bot, Delivery(bot.rest, host, access, places), places, access.owner, tell, wait)
            if with_call:
                await _check_call(bot, host, places, access.owner, tell, wait)
    except (hikari.HikariError, bea.DeliveryError) as error:
        raise bea.BeaError(f"Discord refused a step: {error}") from None


async def _check_text(
    bot: hikari.GatewayBot, delivery: Delivery, places: Places, owner: int, tell: Tell, wait: float
) -> None:
    messages = bot.stream(hikari.MessageCreateEvent, timeout=None)  # type: ignore[type-abstract]
    with messages.filter(("author_id", owner)) as replies, anyio.move_on_after(wait):
        dm = await places.direct(owner)
        await delivery.write(dm.conversation, "Self-test: write anything, here or in a channel that I can see.")
        tell("The bot sent you a DM. Answer it, or write in any channel that it can see.")
        async for reply in replies:
            await reply.message.add_reaction("✅")
            tell("Text works: the bot read your message, and reacted to it.")
            return
    raise bea.BeaError(f"No message of yours reached the bot in {wait:g} s. Is skills.discord.admin_id yours?")


async def _check_call(
    bot: hikari.GatewayBot, host: bea.Host, places: Places, owner: int, tell: Tell, wait: float
) -> None:
    tell("Join a voice channel.")
    if not await _within(wait, lambda: places.call_of(owner)):
        raise bea.BeaError("The bot found you in no voice channel. Join one, or pass --no-call.")
    place = await places.find(places.call_of(owner) or 0)
    if missing := places.missing(place, TO_CALL):
        raise bea.BeaError(cure_for(missing, place.name, host))
    echo = _Echo(owner)
    voice = VoiceConnection(bot, host, place.lineage[-1], place.id, echo)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(voice.keep)
        if await _within(wait, lambda: voice.established):
            tell(f"The bot is in {place.name}. Talk for a few seconds, and it will play it back.")
            await _within(wait, lambda: echo.is_full and not echo.unplayed)
        report = voice.describe()
        tasks.cancel_scope.cancel()
    tell(report)
    if not voice.established:
        raise bea.BeaError(f"The bot could not join the call. {voice.fault}")
    if not (echo.is_full and voice.counts.sent):
        cause = "could not decrypt your voice. Update Bea" if voice.counts.unreadable else "heard too little. Unmute"
        raise bea.BeaError(f"The bot {cause}, and try again.")
    tell("The bot heard you. If you heard yourself played back, calls work.")


async def _within(seconds: float, condition: Callable[[], object]) -> bool:
    for _ in range(int(seconds * 10)):
        if condition():
            return True
        await anyio.sleep(0.1)
    return False
