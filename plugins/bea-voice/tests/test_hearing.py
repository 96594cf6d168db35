"""The default recognizer, names, languages, and when she listens."""

import sys

import anyio
import numpy as np
import pytest
from screen_peer import VirtualScreen

import bea
from bea.testing import speak
from bea_voice.audio import silence, to_wav
from bea_voice.listening.endings import names_any
from bea_voice.recognizers.moonshine import Moonshine
from bea_voice.recognizers.names import with_names_mended
from bea_voice.recognizers.transcript import Transcript
from bea_voice.recognizers.whisper import LocalWhisper

RATE = 16_000
DEFAULT = {"transcription.model": ""}
OWNER = bea.Author("call", "9", "Owner", bea.Trust.OWNER)
ITALIAN = "Odji pomereejo vahdo al mahreh kon meeah sorella, poy torneeahmo ah kahza preemah dee chena."
AT_THE_DESK = {"conversation": "web:stage"}


@pytest.fixture
def whisper(monkeypatch):
    """It stands in for the large default, and keeps the length of what it was given."""

    async def load(self):
        pass

    async def transcribe(self, samples, language, names):
        heard.append(len(samples))
        return Transcript("Oggi pomeriggio vado al mare con mia sorella.")

    heard = []
    monkeypatch.setattr(LocalWhisper, "load", load)
    monkeypatch.setattr(LocalWhisper, "transcribe", transcribe)
    return heard


async def test_by_default_english_needs_no_whisper_and_names_are_heard_right(call, whisper):
    async with call(DEFAULT | {"transcription.language": "auto"}) as call:
        call.room.hear(bea.Author("call", "2", "Mirela"), b"")
        for line in ("Bea, what time is it?", "Say hello to Mirela for me.", "Be quiet for a moment."):
            await call.say(line)
            await call.wait(1.6)
        first, second, third = call.events("perception")
        assert (first.text[:3], first.is_addressed) == ("Bea", True)
        assert "Mirela" in second.text
        assert (third.text[:8], whisper) == ("Be quiet", [])


@pytest.mark.parametrize("language", ["auto", "it"])
async def test_another_language_goes_to_whisper(call, speech, whisper, language):
    async with call(DEFAULT | {"transcription.language": language}, room=None) as call:
        assert "mia sorella" in await call.voice.transcribe(to_wav(speech(ITALIAN), RATE))


async def test_a_long_turn_is_transcribed_while_it_is_spoken(call, speech, monkeypatch):
    seconds, recognize = [], Moonshine.recognize

    def timed(self, samples, *more):
        seconds.append(len(samples) / RATE)
        return recognize(self, samples, *more)

    monkeypatch.setattr(Moonshine, "recognize", timed)
    lines = [
        "The train was late again so I walked all the way home,",
        "and my sister is coming to visit us on Friday evening,",
        "so we could watch a movie if nobody wants to play,",
        "or build the house next to the river.",
    ]
    async with call(DEFAULT) as call:
        await call.play(np.concatenate([np.concatenate([speech(line), silence(RATE / 4)]) for line in lines]))
        await call.wait(1.6)
        (heard,) = call.heard
    assert [heard.count(word) for word in ("train", "sister", "movie", "river")] == [1, 1, 1, 1]
    assert max(seconds) < 8


async def test_a_provider_gets_one_request_for_an_utterance(call, server):
    server.answer = {"text": "The train was late again."}
    async with call({"transcription.provider": "groq", "transcription.url": server.url}) as call:
        for count in (1, 2, 3):
            await call.say("The train was late again so I walked all the way home to pick up the cat.")
            await call.wait(1.6)
            await call.her.until(lambda count=count: len(call.heard) == count)
    assert len(server.requests) == 3
    assert b'name="prompt"\r\n\r\nBea, Ana' in server.requests[0][2]


async def test_with_a_wake_word_other_talk_is_only_context(call):
    async with call(DEFAULT | {"listen_when": "named", "follow_up_seconds": 5}, room=AT_THE_DESK) as call:
        call.her.model.otherwise = speak("Sure.")

        async def is_answered(line):
            answers = len(call.her.spoken)
            await call.say(line, OWNER)
            await call.wait(2.6, OWNER)
            return len(call.her.spoken) > answers

        assert not await is_answered("The train was late again.")
        await call.her.advance(60)
        assert call.her.model.requests == []
        assert await is_answered("Bea, what time is it?")
        assert "train" in call.her.model.last
        assert await is_answered("What do you want to play after this round?")
        await call.her.advance(6)
        assert not await is_answered("My sister is coming on Friday.")

        await call.her.host.say("Nobody ever came to see the dragon who lived under the mountain.")
        await call.say("The train was late again so I walked home.", OWNER)
        assert not (await call.until("voice.end", 3)).data["cut_off"]


@pytest.mark.skipif(sys.platform != "linux", reason="it presses a key of an X display")
@pytest.mark.needs("Xvfb")
async def test_with_push_to_talk_she_hears_only_while_the_key_is_down(call, monkeypatch):
    from Xlib import XK, X, display
    from Xlib.ext.xtest import fake_input

    with VirtualScreen(64, 64) as screen:
        monkeypatch.setenv("DISPLAY", screen.display)
        monkeypatch.setenv("XDG_SESSION_TYPE", "x11")
        keyboard = display.Display(screen.display)

        def move_key(how):
            fake_input(keyboard, how, keyboard.keysym_to_keycode(XK.XK_F9))
            keyboard.sync()

        settings = DEFAULT | {"listen_when": "key", "outputs": ["web"], "turns.patience_ms": 5000}
        async with call(settings, room=AT_THE_DESK) as call:
            button = call.room.state.button
            await call.say("My sister is coming on Friday.", OWNER)
            move_key(X.KeyPress)
            await call.her.until(lambda: button.is_down)
            await call.say("I went to the", OWNER)
            move_key(X.KeyRelease)
            await call.her.until(lambda: not button.is_down, advancing=0.05)
            await call.wait(0.3, OWNER)
            (line,) = call.events("perception")
            assert (line.text[:9], line.is_addressed) == ("I went to", True)
        keyboard.close()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has Wayland")
async def test_a_talk_key_that_cannot_be_read_names_the_other_ways(call, monkeypatch):
    monkeypatch.setenv("XDG_SESSION_TYPE", "wayland")
    async with call({"listen_when": "key"}, room=None) as call:
        (notice,) = await call.her.until(lambda: call.notices)
    assert "POST /voice/press" in notice


@pytest.mark.parametrize(
    ("heard", "meant"),
    [
        ("Be what time is it?", "Bea what time is it?"),
        ("Hey B, come here. Thanks, bee.", "Hey Bea, come here. Thanks, Bea."),
        ("Ask Zameira about it.", "Ask Zelmira about it."),
        ("Be quiet. A bee is here, be careful. Let it be.", None),
        ("See you on Monday, Zelda.", None),
    ],
)
def test_names_are_mended_only_where_they_are_meant(heard, meant):
    assert with_names_mended(heard, ["Bea", "Zelmira Hart", "Mandy"], {"Zameira"}) == (meant or heard)


@pytest.mark.parametrize(("text", "found"), [("BEA!", True), ("beat it", False), ("ねえミコちゃん", True)])
def test_her_name_is_found_as_a_word(text, found):
    assert names_any(text, ["Bea", "ミコ"]) is found


async def test_the_follow_up_time_also_follows_an_answer_that_is_only_read(call):
    room = {"conversation": "voice:microphone", "speaks": False}
    async with call(DEFAULT | {"listen_when": "named"}, room=room) as call:
        call.her.model.otherwise = speak("Sure.")
        for line in ("Bea, what time is it?", "What do you want to play after this round?"):
            await call.say(line, OWNER)
            await call.wait(1.6, OWNER)
        assert [line.is_addressed for line in call.events("perception")] == [True, True]


async def test_a_voice_note_in_another_language_waits_for_whispers_download(call, speech, whisper, monkeypatch):
    async def download(self):
        await call.her.clock.sleep(300)

    async def transcribe():
        heard.append(await call.voice.transcribe(to_wav(speech(ITALIAN), RATE)))

    heard = []
    monkeypatch.setattr(LocalWhisper, "load", download)
    async with (
        call(DEFAULT | {"transcription.language": "auto"}, room=None) as call,
        anyio.create_task_group() as tasks,
    ):
        tasks.start_soon(transcribe)
        await call.her.until(lambda: heard, advancing=5, timeout=100)
    assert "mia sorella" in heard[0]
