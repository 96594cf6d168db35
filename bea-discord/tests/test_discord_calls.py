"""Whole calls through the real voice skill. People speak with Piper's voice, and Whisper transcribes them."""

import functools
from pathlib import Path

import anyio
import numpy as np
import pytest
from discord_peer import ANA, BACKROOM, BEN, BOT, CONNECT, CY, GUILD, LOUNGE, OWNER, TOKEN, channel, dm
from discord_voice_peer import pitch, tone
from huggingface_hub import hf_hub_download
from piper import SynthesisConfig

import bea
import bea_voice
from bea.testing import call, run_bea, send, speak
from bea_voice.audio import resample, to_wav
from bea_voice.engines.local import open_piper

VOICE = {"engines": ["hum"], "outputs": ["discord"], "turns.judge": False, "silences.fill": False}
VOICE |= {"transcription.model": "openai/whisper-tiny", "transcription.language": "en"}


@functools.cache
def _piper():
    file = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    hf_hub_download("rhasspy/piper-voices", file + ".json")
    return open_piper(Path(hf_hub_download("rhasspy/piper-voices", file)))


def speech(text):
    chunks = list(_piper().synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0, volume=0.6)))
    return resample(np.concatenate([chunk.audio_float_array for chunk in chunks]), chunks[0].sample_rate, 48_000)


def spoken(text):
    return (speech(text) * 32_767).astype(np.int16)


class Hum(bea_voice.SpeechEngine):
    """Her voice is a tone, a frame for each letter, so that a test can tell it by its pitch."""

    name = "hum"

    @bea.hookimpl(optionalhook=True)
    def speech_engines(self):
        return [self]

    async def synthesize(self, text, delivery):
        return bea_voice.Sound(tone(1000, len(text)).tobytes(), 48_000)


@pytest.fixture
def with_voice(online):
    config = {f"skills.voice.{key}": value for key, value in VOICE.items()}
    return functools.partial(online, "voice", Hum, config=config)


async def test_a_whole_call(discord, with_voice):
    lounge, here = discord.calls[LOUNGE], f"discord:{LOUNGE}"
    weather, garden = spoken("The weather is cold today."), spoken("My garden is full of flowers.")
    objection = spoken("Wait a moment, I have another question for you.")

    def heard(name):
        lines = (event for event in her.events if event.type == "perception" and event.author.name == name)
        return " ".join(line.text.lower() for line in lines if line.conversation == here)

    async with with_voice(options={"clock": bea.Clock()}) as her:
        await her.configure({"privacy": "shared"})  # one turn answers a DM and the call
        for who in ANA, BEN:
            await discord.sit(who, LOUNGE)
        her.model.will(call("discord_list_voice_channels"), call("discord_join_voice", channel_id=str(LOUNGE)))
        await discord.write("come to the lounge", OWNER, dm(OWNER))
        await her.until(lambda: lounge.settled and any(event.type == "voice.listening" for event in her.events))
        await her.until(lambda: len(her.model.requests) == 3)
        assert f'{LOUNGE} "Lounge" "Ana", "Ben"' in her.model.last
        assert f'on air, {here}, with "Ana", "Ben"' in her.model.last

        await her.host.owner.pause()  # so that all of this waits for one turn
        async with anyio.create_task_group() as both:
            both.start_soon(lounge.talk, ANA, weather)
            both.start_soon(lounge.talk, BEN, garden)
            await anyio.sleep(0.5)
            await discord.sit(CY, LOUNGE)
            await anyio.sleep(0.5)
            await discord.sit(CY, None)
        await her.until(lambda: "weather" in heard("Ana") and "garden" in heard("Ben"))
        assert "garden" not in heard("Ana")
        note = await discord.write("are you in the call?", OWNER, dm(OWNER))
        await her.until(lambda: any(event.id == note["id"] for event in her.events))
        her.model.will([send(f"discord:{dm(OWNER)}", "I am."), speak("Let me tell you a long story. " * 40)])
        await her.host.owner.pause(False)
        await her.until(lambda: len(lounge.people[BEN].heard) > 15 and "I am." in discord.said(dm(OWNER)))
        frame = her.model.requests[3].messages[-1].text.lower()
        assert all(words in frame for words in ("weather", "garden", "are you in the call?"))
        assert pitch(b"".join(lounge.people[BEN].heard[:15])) == 1000

        await lounge.talk(ANA, objection)
        (end,) = await her.until(lambda: [event for event in her.events if event.type == "voice.end"])
        assert end.data["cut_off"]
        await her.until(lambda: "question" in heard("Ana"))
        assert "0 lost, 0 unreadable" in await discord.slash("status")

        async def take(line):
            taken.append((line.text.lower(), line.private))
            return True

        taken = []
        await (await her.host.call("discord_service"))["discord"].join(here, private=True)
        with her.host.divert(here, take):  # as a work line does
            await discord.write("typed", BEN, LOUNGE)
            await her.until(lambda: taken)
            await lounge.talk(BEN, weather)
            await her.until(lambda: any("weather" in text for text, _ in taken))
        assert taken[0] == ("typed", True)
        assert all(private for _, private in taken)
        assert "weather" not in heard("Ben")

        recording = discord.attachment("a.wav", to_wav(speech("Good morning."), 48_000), "audio/wav", waveform="AA==")
        await discord.write("", OWNER, dm(OWNER), attachments=[recording])
        await her.until(lambda: any("[voice message] good morning" in event.text.lower() for event in her.events))
        assert await discord.slash("leave") == "She has left."
        assert BOT not in discord.seats
        assert her.status("discord").detail == "Connected to Discord."


async def test_a_private_call_stays_off_the_stream_wherever_she_is_dragged(discord, with_voice, lines):
    backroom, lounge = discord.calls[BACKROOM], discord.calls[LOUNGE]
    await discord.sit(OWNER, BACKROOM)
    await discord.sit(ANA, LOUNGE)
    async with with_voice() as her:
        assert await discord.slash("join") == "She is in Backroom, in private."
        await her.until(lambda: backroom.settled)
        await her.host.say("This is for the stream.")
        await discord.slash("say", text="A secret.")
        await her.until(lambda: backroom.silences, advancing=0.05)
        assert her.spoken == ["This is for the stream."]
        assert 0 < len(backroom.people[OWNER].heard) < len("This is for the stream.")
        assert {event.audience for event in her.events if "secret" in event.text} == {f"discord:{BACKROOM}"}

        await discord.sit(BOT, LOUNGE)
        await her.until(lambda: lounge.settled)
        assert "In Lounge, in private." in await discord.slash("status")
        await discord.write("typed in the call", where=LOUNGE)
        assert [line.audience for line in await lines(her, LOUNGE)] == [f"discord:{LOUNGE}"]

        await discord.slash("forget-me", ANA)
        await lounge.talk(ANA, tone(400, 5))
        assert "Frames: 0 heard" in await discord.slash("status")

        await discord.sit(OWNER, LOUNGE)
        assert await discord.slash("join", private=False) == "She is in Lounge, on air."
        for who in ANA, OWNER:
            await discord.sit(who, None)
        await her.advance(100)
        assert BOT in discord.seats
        await her.until(lambda: BOT not in discord.seats, advancing=30)


async def test_a_call_that_she_may_not_enter_names_the_permission(discord, online):
    discord.channels[LOUNGE] = channel(LOUNGE, 2, "Lounge", (GUILD, 0, CONNECT))
    await discord.sit(OWNER, LOUNGE)
    async with online():
        assert "In Lounge she lacks: Connect." in await discord.slash("join")


async def test_the_invitation_and_the_selftest_from_the_command_line(discord, tmp_path):
    lounge, url = discord.calls[LOUNGE], discord.config()["skills.discord.api_url"]
    (tmp_path / "config.json").write_text(f'{{"skills": {{"discord": {{"api_url": "{url}"}}}}}}')
    environment = {"DISCORD_TOKEN": TOKEN, "DISCORD_ADMIN_ID": str(OWNER)}

    async def run(*arguments):
        command = functools.partial(
            run_bea, tmp_path, "discord", *arguments, plugins="discord", environment=environment
        )
        return await anyio.to_thread.run_sync(command)

    async def be_the_owner():
        while not discord.posted:  # noqa: ASYNC110
            await anyio.sleep(0.02)
        await discord.write("here", OWNER, dm(OWNER))
        await discord.sit(OWNER, LOUNGE)
        while not lounge.settled:  # noqa: ASYNC110
            await anyio.sleep(0.02)
        await lounge.talk(OWNER, tone(400, 120))

    assert f"client_id={BOT}&scope=bot+applications.commands&permissions=274914708673" in (await run("invite")).stdout
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(be_the_owner)
        result = await run("selftest")
        tasks.cancel_scope.cancel()
    assert (result.returncode, result.stderr) == (0, "")
    assert "Text works" in result.stdout
    assert pitch(b"".join(lounge.people[OWNER].heard)) == 400
    assert BOT not in discord.seats


async def test_a_call_takes_its_voice_from_any_skill_that_offers_one(discord, online):
    heard = []

    class OtherRoom:
        def hear(self, speaker, pcm):
            heard.append(speaker.name)

        def pull(self, frames):
            return None

        async def wait_closed(self):
            await anyio.sleep_forever()

        def close(self):
            heard.append("closed")

    class OtherVoice:
        @bea.hookimpl
        def other_service(self):
            return self

        def open_room(self, conversation, **options):
            return OtherRoom()

    async with online(OtherVoice) as her:
        await discord.sit(OWNER, LOUNGE)
        assert await discord.slash("join") == "She is in Lounge, on air."
        await her.until(lambda: heard)
        await discord.slash("leave")
    assert set(heard) == {"Olga", "closed"}
