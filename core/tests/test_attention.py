from datetime import UTC, datetime

import pytest

import bea
from bea._core.attention.names import Names
from bea.testing import MovableClock, harness, send, speak


def frame(her):
    return [m.text for m in her.model.requests[-1].messages if m.role == "user"][-1]


def guest(name, text, conversation="test:lobby", **more):
    return bea.Perception(text, conversation, bea.Author("test", name, name), **more)


@pytest.mark.parametrize(
    "text", ["bea", "Hey BEA!", "@bea hi", "béa?", "bae, look", "beaaaa", "beaちゃん", "Bea's hat"]
)
def test_her_name_is_heard(text):
    assert Names(["bea"]).found_in(text)


@pytest.mark.parametrize("text", ["beat it", "the sea", "some tea", "be nice", "a bear", "bean", "idea", "bed"])
def test_near_words_do_not_wake_her(text):
    assert not Names(["bea"]).found_in(text)


@pytest.mark.parametrize(("text", "heard"), [("beatrise", True), ("beatrce!", True), ("beatles", False)])
def test_a_long_name_allows_one_typo(text, heard):
    assert Names(["Beatrice"]).found_in(text) is heard


async def test_a_burst_is_one_frame_with_the_addressed_line_first():
    async with harness(config={"consciousness.window": 0.3}) as her:
        for name, text in (("ben", "nice weather"), ("ana", "bea, hello"), ("cy", "is it raining?")):
            await her.hear(text, name)
            await her.advance(0.1)
        assert not her.model.requests
        await her.advance(0.3)
        assert len(her.model.requests) == 1
        assert [line.split('"')[1] for line in frame(her).splitlines()[1:]] == ["ana", "cy", "ben"]


async def test_ambient_lines_start_one_turn_per_cooldown(her):
    for _ in range(60):
        await her.hear("chatter", "ben")
        await her.advance(1)
    assert len(her.model.requests) == 3


async def test_in_quiet_hours_she_only_answers_and_the_rest_rides_along():
    async with harness(
        clock=MovableClock(datetime(2026, 3, 2, 3, tzinfo=UTC)), config={"timezone": "Europe/Rome"}
    ) as her:
        await her.hear("chatter", "ben")
        await her.advance(600)
        assert not her.model.requests
        await her.hear("bea?", "ana")
        assert "chatter" in frame(her)
        assert "04:10 CET" in her.model.requests[-1].briefing


async def test_a_follow_up_is_addressed_but_not_for_ever(her):
    her.model.otherwise = send("test:lobby", "Yes?")
    await her.hear("bea", "ana")
    assert (await her.hear("me too", "ben")).data["priority"] < 1
    reasons = [(await her.hear("and then", "ana")).data["reason"] for _ in range(3)]
    assert reasons == ["follow-up", "follow-up", "ambient"]


async def test_a_repeated_id_is_answered_once(her):
    assert await her.hear("bea", "ana", id="m1")
    assert await her.hear("bea", "ana", id="m1") is None
    assert len(await her.journal("turn")) == 1


async def test_a_flood_folds_into_texture_and_her_name_gets_through(her):
    flood = [guest(f"u{n % 87}", f"pog champ {n}") for n in range(5000)]
    await her.host.perceive(*flood, guest("ana", "bea, are you there?"))
    await her.settle()
    assert "are you there" in frame(her).splitlines()[1]
    assert 'more from 87 people; mostly: "pog"' in frame(her)
    assert bea.estimate_tokens(frame(her)) < 4200
    assert len(await her.journal("perception")) == 5001


async def test_addressed_lines_that_do_not_fit_wait_with_the_owner_first_and_fairly():
    async with harness(config={"consciousness.context_max_tokens": 8000, "attention.guest_turns_per_minute": 0}) as her:
        troll = [guest("troll", f"bea {'spam ' * 100} {n}") for n in range(30)]
        await her.host.perceive(
            *troll, guest("ana", "bea hi"), bea.Perception("me", "test:stage", her.host.owner.author)
        )
        await her.settle()
        first = her.model.requests[0].messages[-1].text
        assert '"ana"' in first
        assert '"Owner"' in first
        assert first.count("troll") < 30
        assert not await her._engine.journal.pending("perception")


async def test_one_guest_cannot_spend_her_day(her):
    her.model.otherwise = send("test:lobby", "Hm.")
    for _ in range(40):
        await her.hear("bea bea", "troll")
        await her.advance(1)
    assert len(her.model.requests) == 6
    await her.hear("bea, a real question", "ana")
    assert "a real question" in frame(her)


async def test_replies_to_a_bot_stop_after_three_until_a_human_writes(her):
    bot = bea.Author("test", "b", "robot", bot=True)
    her.model.otherwise = send("test:lobby", "Beep.")
    for _ in range(6):
        await her.hear("bea, ping", bot)
        await her.advance(30)
    assert len(her.sent) == 3
    await her.hear("lol", "ana", salience=0)
    await her.hear("bea, ping", bot)
    assert len(her.sent) == 4


async def test_imported_lines_are_never_answered_or_shown(her):
    await her.hear("bea, ancient words", "ana", imported=True)
    await her.hear("hi")
    assert len(her.model.requests) == 1
    assert "ancient" not in her.model.last


async def test_edits_and_deletions_reach_the_window(her):
    await her.hear("bea, I like cats", "ana", id="1")
    await her.hear("bea, something rude", "ben", id="2")
    await her.host.edit("test:lobby", "1", "bea, I like dogs")
    await her.host.retract("test:lobby", author="test:ben")
    await her.hear("hi")
    assert "dogs" in her.model.last
    assert "cats" not in her.model.last
    assert "rude" not in her.model.last


async def test_a_line_deleted_while_she_thinks_is_not_read_aloud(her):
    async def read_it_out(request):
        await her.host.retract("test:lobby", "1")
        await her.clock.sleep(1)
        return speak("They said something rude.")

    her.model.will(read_it_out)
    await her.hear("bea, something rude", "ben", id="1")
    await her.advance(60)
    assert her.spoken == []


@pytest.mark.parametrize(
    "make",
    [
        lambda: bea.Perception("x" * 32_001, "test:a"),
        lambda: bea.Perception("x", "no platform"),
        lambda: bea.Image("image/png", bytes(5_000_001)),
        lambda: bea.Perception("x", "test:a", images=(bea.Image("image/png", b"x"),) * 5),
    ],
)
def test_input_past_the_limits_is_refused(make):
    with pytest.raises(ValueError, match=r"may (have|carry)|platform:channel"):
        make()
