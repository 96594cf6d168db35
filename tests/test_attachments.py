"""What a real MCP server's tool brings reaches her, and goes out on each platform."""

import re
import sys
from pathlib import Path

import pytest
from discord_peer import EVERYTHING, GENERAL, DiscordPeer
from telegram_peer import GROUP, TelegramPeer

from bea.testing import ScriptedModel, call, harness, send, speak, text_of

KITCHEN = Path(__file__).parents[1] / "plugins/bea-mcp/tests/kitchen.py"
ATTACH_FILES = 1 << 15


def with_a_kitchen(platform, config):
    server = {"command": sys.executable, "args": [str(KITCHEN)], "approval": False}
    config = {**config, "mcpServers": {"kitchen": server}}
    model, background = ScriptedModel(images=True), ScriptedModel(otherwise=lambda request: "A pie.", images=True)
    return harness("mcp", platform, config=config, model=model, background=background)


async def sends(her, kind, conversation, text):
    """She fetches the dish, and attaches its picture or its file."""

    def attach(request):
        ids = re.findall(rf"\[{kind}[^#]*#(\w{{10}})\]", text_of(request))
        return send(conversation, text, attach=ids[-1])

    await her.until(lambda: her.status("mcp").detail.startswith("Connected"), timeout=90)
    her.model.will([call("kitchen__serve"), speak("On it.")], attach)
    await her.hear("show them the pie")
    await her.until(lambda: any(event.type == "message" and event.text == text for event in her.events))


@pytest.mark.parametrize("may_attach", [True, False])
async def test_on_discord(may_attach):
    async with DiscordPeer() as discord:
        discord.permissions = EVERYTHING | ATTACH_FILES if may_attach else EVERYTHING & ~ATTACH_FILES
        async with with_a_kitchen("discord", discord.config()) as her:
            await her.until(lambda: "Connected" in her.status("discord").detail)
            await sends(her, "picture", f"discord:{GENERAL}", "Fresh!")
            assert [image.data for message in her.model.requests[1].messages for image in message.images] == [b"pie"]
            if may_attach:
                (posted,) = await her.until(lambda: discord.posted)
                assert (posted["content"], posted["file"][0][-4:], posted["file"][1]) == ("Fresh!", ".png", b"pie")
            else:
                await her.until(lambda: any("lacks the permission Attach Files" in event.text for event in her.events))
                assert discord.posted == []


async def test_on_telegram():
    async with TelegramPeer() as telegram, with_a_kitchen("telegram", telegram.config()) as her:
        telegram.write("hello", 7, GROUP)
        await her.until(lambda: any(event.text == "hello" for event in her.events))
        await sends(her, "picture", f"telegram:{GROUP}", "Fresh!")
        (photo,) = await her.until(lambda: telegram.made("sendPhoto"))
        assert (photo["chat_id"], photo["caption"], photo["photo"][1]) == (str(GROUP), "Fresh!", b"pie")

        too_long_for_a_caption = " ".join(f"Step {number}." for number in range(150))
        await sends(her, "file", f"telegram:{GROUP}", too_long_for_a_caption)
        (words,) = await her.until(lambda: telegram.made("sendMessage"))
        (document,) = telegram.made("sendDocument")
        assert (document["document"], words["text"]) == (("audio.wav", b"ding"), too_long_for_a_caption)
