"""One mind in four places at once."""

import discord_peer
import httpx
import telegram_peer
import twitch_peer

from bea.testing import harness, send, speak

SECRET = "a-long-shared-secret"
DISCORD = f"discord:{discord_peer.GENERAL}"
TELEGRAM = f"telegram:{telegram_peer.GROUP}"
TWITCH = f"twitch:{twitch_peer.CHANNEL}"
LINES = ["bea, tea or coffee?", "bea, is it raining?", "bea, which game is next?", "For a new microphone"]


async def test_one_frame_holds_all_four_and_each_is_answered_where_it_arrived(free_port):
    async with (
        discord_peer.DiscordPeer() as discord,
        telegram_peer.TelegramPeer() as telegram,
        twitch_peer.TwitchPeer() as twitch,
        httpx.AsyncClient() as http,
    ):
        config = discord.config() | telegram.config() | twitch.config(oauth_token="static-token")
        config |= {"skills.donations.secret": SECRET, "skills.donations.port": free_port, "consciousness.window": 0.3}
        async with harness("discord", "telegram", "twitch", "donations", config=config) as her:
            await her.until(lambda: all("Connected" in her.status(name).detail for name in ("discord", "twitch")))
            await her.until(lambda: her.status("donations").detail)
            answers = [send(DISCORD, "Tea."), send(TELEGRAM, "It is."), send(TWITCH, "Chess."), speak("Thanks, Dee!")]
            her.model.will(answers)

            await discord.write(LINES[0])
            telegram.write(LINES[1], user=7, chat=telegram_peer.GROUP)
            await twitch.send(twitch.line(LINES[2]))
            gift = {"name": "Dee", "amount": 5, "currency": "USD", "message": LINES[3]}
            await http.post(f"http://127.0.0.1:{free_port}/webhook/donation?secret={SECRET}", json=gift)
            await her.until(lambda: sum(event.type == "perception" for event in her.events) == 4)
            await her.until(lambda: discord.posted and telegram.made("sendMessage") and twitch.said, advancing=0.1)

            (request,) = her.model.requests
            assert all(line in request.messages[-1].text for line in LINES)
            assert [(each["channel"], each["content"]) for each in discord.posted] == [(discord_peer.GENERAL, "Tea.")]
            sent = [(each["chat_id"], each["text"]) for each in telegram.made("sendMessage")]
            assert sent == [(telegram_peer.GROUP, "It is.")]
            assert twitch.said == ["Chess."]
            assert her.spoken == ["Thanks, Dee!"]
