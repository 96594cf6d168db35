"""The scene, from a real engine and the real voice skill."""

from contextlib import asynccontextmanager

import anyio
import pytest
from hum_peer import CONFIG, RATE, Hum, open_call

import bea
from bea.testing import check_conformance, harness, speak
from bea_obs.show.matching import NameMatcher, by_words, faces


@pytest.fixture
def in_call(staged):
    @asynccontextmanager
    async def in_call(**options):
        async with staged("voice", Hum, config=CONFIG) as her:
            her.room = await open_call(her, **options)

            async def play(seconds):
                """For each 20 ms, whether the room got sound, and the frame."""
                played = []
                while len(played) < seconds * 50:
                    if (pcm := her.room.pull(RATE // 50)) or played:
                        await anyio.sleep(0.012)  # the voice looks at its outputs in real time
                        await her.settle()
                        played.append((any(pcm or b""), her.frame()))
                        await her.advance(0.02)
                    else:
                        await anyio.sleep(0.01)
                return played

            her.play = play
            yield her

    return in_call


async def test_mouth_and_captions_follow_what_the_room_hears(in_call):
    async with in_call(latency=0.2) as her:
        await her.host.say("One two six", "happy")
        await her.advance(5)
        assert her.frame().state == "idle", "nothing has been played yet"
        played = await her.play(1.6)
    sound, frames = zip(*played, strict=True)
    assert [frame.mouth > 0 for frame in frames] == [False] * 10 + list(sound[:-10])
    assert [frames[step].caption for step in (5, 30, 55, 79)] == ["", "One ", "One two ", "One two six"]
    assert frames[30].mood == "happy"


async def test_she_is_cut_off_with_her_voice(in_call):
    async with in_call() as her:
        await her.host.say("This goes on and on and on")
        assert (await her.play(0.2))[-1][1].caption
        her.host.interrupt()
        await her.until(lambda: not her.frame().caption)
        assert her.frame().mouth == 0


async def test_a_clause_that_no_engine_can_say_is_still_typed(in_call):
    async with in_call() as her:
        await her.host.say("This one is unsayable today")
        assert (await her.play(0.2))[-1][1].caption.strip() == "This on"
        await her.advance(1)
        assert her.frame().caption == "This one is unsayable today"


async def test_a_private_call_never_shows(in_call):
    async with in_call(private=True) as her:
        at_rest = her.frame()
        await her.host.say("<do:nod> My secret", "love", room="call:1")
        her.room.state.note_talking(bea.Author("call", "1", "Ana"), talking=True)
        played = await her.play(0.2)
    assert any(sound for sound, _ in played)
    assert all(frame == at_rest for _, frame in played)


async def test_with_no_voice_the_text_sets_the_pace(staged):
    async with staged() as her:
        her.model.will(speak("<do:agreeing>Yes, of course. I will!", mood="love"))
        await her.hear("Will you?")
        await her.advance(0.1)
        frame = her.frame()
        assert (frame.mood, frame.state, frame.caption, frame.motion) == ("love", "talking", "Yes,", "nod")
        assert frame.mouth > 0
        await her.advance(1.5)
        assert (her.frame().caption, her.frame().mouth) == ("Yes, of course. I will!", 0)
        await her.advance(5)
        assert (her.frame().mood, her.frame().state, her.frame().caption) == ("neutral", "idle", "")
        assert "<do:name>" in her.model.requests[0].system


async def test_lines_take_turns_and_an_interruption_clears_them(staged):
    async with staged() as her:
        await her.host.say("First.")
        await her.host.say("Second, which is long enough to be cut off.")
        await her.advance(1.9)
        assert her.frame().caption == "First."
        await her.advance(0.4)
        assert her.frame().caption.startswith("Second")
        her.host.interrupt()
        await her.advance(0)
        assert her.frame().caption == ""


async def test_between_lines_she_listens_thinks_and_sleeps(staged):
    async with staged() as her:
        for event, state in [
            (bea.Event("thinking", audience="test:ana"), "idle"),
            (bea.Event("thinking"), "thinking"),
            (bea.Event("voice.talking", data={"anyone": True}, conversation="call:1"), "listening"),
            (bea.Event("voice.talking", data={"anyone": False}, conversation="call:2"), "listening"),
            (bea.Event("voice.talking", data={"anyone": False}, conversation="call:1"), "thinking"),
            (bea.Event("idle"), "idle"),
            (bea.Event("dream.started"), "sleeping"),
            (bea.Event("dream.ended"), "idle"),
        ]:
            her.skill("stage").observe(event)
            assert her.frame().state == state
        await her.host.owner.pause()
        await her.until(lambda: her.frame().state == "sleeping")


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("WAVE", "Waving_01"),
        ("greets", "Waving_01"),
        ("nodding", "headNod"),
        ("sob", "EyesCry"),
        ("blushes", "照れ"),
        ("no", None),
        ("hate", None),
        ("backflip", None),
    ],
)
def test_the_picker_knows_words(wanted, found):
    assert by_words(wanted, ["Waving_01", "headNod", "EyesCry", "照れ", "Nose", "Hat"]) == found


def test_moods_find_a_face_or_a_stand_in():
    assert faces(["happy", "angry", "relaxed", "Hat"]) == {
        "happy": "happy",
        "angry": "angry",
        "disgusted": "angry",
        "bored": "relaxed",
        "love": "relaxed",
    }


async def test_the_picker_goes_by_meaning_with_the_embedder():
    names = ["Dance", "Clap", "DrinkTea", "Salute"]
    async with harness() as her:
        assert await NameMatcher(her.host).nearest("applause", names) is None
    async with harness("memory") as her:
        with anyio.fail_after(100):
            while not await her.host.call("embed_texts", texts=["warm"]):  # noqa: ASYNC110
                await anyio.sleep(0.1)
        found = [await NameMatcher(her.host).nearest(name, names) for name in ("applause", "sip coffee", "mortgage")]
    assert found == ["Clap", "DrinkTea", None]


async def test_conformance(free_port):
    config = {"obs_host": "127.0.0.1", "obs_port": free_port, "obs_password": "a-secret-password"}
    await check_conformance("stage", config={f"skills.stage.{key}": value for key, value in config.items()})
