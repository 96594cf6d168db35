"""Turn-taking, with real speech, Silero and Whisper."""

import wave

import numpy as np
import pytest

import bea
from bea.testing import speak, text_of
from bea_voice.listening import endings

RATE = 16_000
STORY = "Once upon a time there was a dragon who lived under a very tall mountain. Nobody ever came to see him."
BEN = bea.Author("call", "2", "Ben")


async def start_story(call, story=STORY):
    call.her.model.will(speak(story))
    await call.her.hear("Tell a story.")
    await call.until("voice.clause")
    await call.wait(0.9)


def gain(call, seconds=0.1):
    """Of her latest sound, beside the clause as it was made."""
    played, made = call.played[call.room], call.room.floor.playback._pieces[0].samples[RATE]
    end = round((call.her.clock.now() - call.events("voice.clause")[0].data["at"]) * RATE)
    length = round(seconds * RATE)
    return played[-length:].std() / made[end - length : end].std()


async def test_she_thinks_at_the_first_silence_and_answers_when_the_turn_is_over(call):
    async with call({"save_utterance": True}) as call:
        call.her.model.otherwise = speak("Sure.")
        await call.say("What do you want to play after this round?")
        await call.wait(0.3)
        assert "after this round" in call.her.model.last
        assert " ago)" not in call.her.model.last
        assert not call.heard
        assert not call.engine.asked
        asked = len(call.her.model.requests)

        timing = await call.until("voice.timing")
        assert len(call.her.model.requests) == asked
        (line,) = call.events("perception")
        assert (line.author.name, line.conversation, line.data["pending"]) == ("Ana", "call:1", True)
        stages = [timing.data[name] for name in ("transcribed", "turn_over", "first_clause", "first_audio")]
        assert stages == sorted(stages)
        assert 450 <= timing.data["turn_over"] < 550
        assert [event.data["talking"] for event in call.events("voice.talking")] == [True, False]
        with wave.open(str(call.her.home / "last-utterance.wav")) as saved:
            assert saved.getnframes() > 2 * RATE


async def test_she_waits_out_a_pause_that_whisper_takes_for_an_end(call):
    async with call({"turns.judge": True}) as call:
        call.her.model.otherwise = speak("Sure.")
        await call.say("How many diamonds do we,")
        await call.wait(1.2)
        await call.say("need for a full set of armor?")
        assert not call.heard
        assert not call.engine.asked
        await call.wait(0.7)
        (line,) = call.heard
        assert "diamonds" in line
        assert "full set" in line
        assert call.her.spoken == ["Sure."]
        assert call.her.model.last.lower().count("diamonds") == 1  # nothing is left of the dropped turn

        await call.until("voice.end")
        await call.say("I went to the")
        await call.wait(1.8)
        assert len(call.heard) == 2  # her patience has an end


async def test_talked_over_she_lowers_her_voice_then_stops_and_remembers_what_was_heard(call, speech):
    async with call() as call:
        await start_story(call)
        objection = speech("Hold on a moment, I have a question about that.")
        await call.play(objection[:5120])
        assert gain(call, 0.06) == pytest.approx(0.25, abs=0.05)
        await call.play(objection[5120:15872])
        (end,) = call.events("voice.end")
        assert end.data["cut_off"]
        assert end.text.startswith("Once upon a time")
        assert "mountain" not in end.text
        await call.play(objection[15872:])
        assert not call.played[call.room][-RATE:].any()
        await call.until("perception", 2)
        await call.wait(0.1)
        window = call.her.model.last
        assert "cut off" in window
        assert end.text in window
        assert "mountain" not in window
        assert "question" in call.heard[0]


@pytest.mark.parametrize("sound", ["Yeah.", "cough"])
async def test_after_a_noise_she_comes_back_up(call, speech, sound):
    burst = np.random.default_rng(1).normal(0, 0.3, 4000) * np.exp(-np.arange(4000) / 1500)
    async with call() as call:
        await start_story(call)
        await call.play(np.concatenate([speech("Uh!")[:2400], burst]) if sound == "cough" else speech(sound))
        await call.wait(0.6)
        assert gain(call, 0.1) == pytest.approx(1, abs=0.05)
        end = await call.until("voice.end")
        assert (end.text, end.data["cut_off"], call.heard) == (STORY, False, [])


async def test_a_short_word_can_stop_her(call):
    async with call({"turns.interrupt_threshold_ms": 3000}) as call:
        await start_story(call)
        await call.say("Please stop.")
        await call.wait(0.4)
        assert call.events("voice.end")[0].data["cut_off"]


@pytest.mark.parametrize("reverberation", [0.3, 2.0])
async def test_her_echo_is_no_perception_but_an_interruption_through_it_is(call, reverberation):
    tail = np.random.default_rng(2).normal(size=4000) * np.exp(-np.arange(4000) / 800)
    path = np.concatenate([np.zeros(1600), [1], np.zeros(60), reverberation * tail / np.linalg.norm(tail)])
    async with call() as call:
        call.echo = 0.4 * path / np.linalg.norm(path)
        await call.her.host.say("Sure, I'm on it! It will only take a minute.")
        assert not (await call.until("voice.end")).data["cut_off"]
        await call.wait(1.8)
        assert call.heard == []

        await call.her.host.say(STORY)
        await call.wait(1)
        await call.say("Hold on a moment, I have a question about that.")
        assert call.events("voice.end")[1].data["cut_off"]
        await call.until("perception")
        assert "question" in call.heard[0]


async def test_someone_who_is_muted_cannot_stop_her(call):
    async with call() as call:
        await call.her.hear("Hello.", bea.Author("call", "1", "Ana"))
        await call.her.host.owner.mute("call:1")
        await call.her.host.say("Nobody ever came to see the dragon.")
        await call.until("voice.clause")
        await call.say("Hold on a moment, I have a question about that.")
        assert not (await call.until("voice.end")).data["cut_off"]
        assert not call.events("voice.talking")


async def test_hiss_is_not_speech(call):
    async with call() as call:
        await call.play(np.random.default_rng(3).normal(0, 0.05, RATE))
        await call.wait(2)
        assert not call.heard
        assert not call.her.model.requests


async def test_two_people_at_once_in_a_call_that_sends_nothing_in_silence(call, speech):
    from bea_voice.audio import resample, to_pcm

    async with call(room={"rate": 48_000, "channels": 2, "speaks": False}) as call:
        ana = bea.Author("call", "1", "Ana")
        lines = {ana: "The train was late again.", BEN: "My sister is coming on Friday."}
        streams = {who: to_pcm(resample(speech(text), RATE, 48_000), 2) for who, text in lines.items()}
        for start in range(0, max(map(len, streams.values())), 3841):  # not whole frames
            for who, pcm in streams.items():
                if piece := pcm[start : start + 3841]:
                    call.room.hear(who, piece)
            await call.her.advance(0.02)
        await call.wait(2, who=None)
        heard = {event.author.name: event for event in call.events("perception")}
        assert "train" in heard["Ana"].text
        assert "sister" in heard["Ben"].text
        assert not heard["Ana"].data.get("pending")  # with two there, a line need not be for her


async def test_she_does_not_begin_while_someone_is_speaking(call, speech):
    async with call() as call:
        call.room.hear(BEN, b"")
        line = speech("The train was late again so I walked home.")
        await call.play(line[:8192])
        await call.her.host.say("Sure.")
        await call.play(line[8192:])
        assert not call.played[call.room].any()
        assert (await call.until("voice.end")).text == "Sure."


async def test_a_private_call_stays_private(call):
    async with call({"save_utterance": True}, room={"private": True}, core={"privacy": "strict"}) as call:
        on_air = call.open("call:2", listens=False)
        call.her.model.otherwise = lambda request: speak("Sure.") if "sister" in text_of(request) else None
        await call.say("My sister is coming on Friday.")
        await call.until("voice.end")
        assert call.played[call.room].any()
        assert not call.played[on_air].any()
        telling = [event for event in call.her.events if event.type.startswith("voice.") and event.data]
        assert {event.audience for event in (*telling, *call.events("perception"))} == {"call:1"}
        assert not (call.her.home / "last-utterance.wav").exists()
        await call.her.hear("Anything new?")
        assert "sister" not in call.her.model.last


async def test_she_fills_a_silence_twice_at_most_and_only_once_someone_has_spoken(call):
    async with call({"silences.fill": True}) as call:

        async def invitations_after(seconds):
            for _ in range(seconds // 5):
                await call.her.advance(5)
            return [event.ts for event in call.events("perception") if event.data["kind"] == "idle"]

        await call.wait(0.1)
        assert await invitations_after(100) == []
        await call.say("The train was late again.")
        await call.until("perception")
        first, second = await invitations_after(400)
        assert second - first >= 60


@pytest.mark.parametrize(
    ("text", "finished"),
    [
        ("Who is it for?", True),
        ("今日は晴れです。", True),
        ("I gave it to.", False),
        ("Is it the?", False),
        ("Vado al mare con.", False),
        ("I think we...", False),
        ("I think we should", False),
        ("", False),
    ],
)
def test_endings(text, finished):
    assert endings.looks_finished(text) is finished


@pytest.mark.parametrize(
    ("text", "listening"),
    [
        ("Mm-hm.", True),
        ("Oh, I see.", True),
        ("うん。", True),
        ("Wait!", False),
        ("Bea!", False),
        ("Yes, but why?", False),
    ],
)
def test_listening_noises(text, listening):
    assert endings.is_only_listening(text, ["Bea"]) is listening
