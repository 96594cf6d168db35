"""Any past request can be built again, and a turn taken again leaves nothing but its cost."""

import json
import random
import sqlite3
from contextlib import closing

import pytest

import bea
from bea.llm import ModelError
from bea.testing import ScriptedModel, call, harness, send, speak, text_of

PICTURE = bea.Image("image/png", b"not really a picture")


class Dice:
    rolls = 0

    @bea.hookimpl
    def tools(self):
        return [bea.tool(self.roll, private=True)]

    @bea.hookimpl
    def briefing(self, turn):
        return f"[DICE]\n\nRolled {self.rolls} times for {[line.text for line in turn.causes]}."

    async def roll(self, sides: int = 6) -> str:
        """Roll one die."""
        self.rolls += 1
        return f"roll number {self.rolls}"


def as_sent(request):
    messages = [(m.role, m.text, m.images, m.calls, m.call_id, m.origin, m.opaque) for m in request.messages]
    waiting = [line.seq for line in request.waiting]
    extras = (list(request.answer_by.items()), waiting, request.owes_answer, request.notes, request.now)
    return request.system, request.tools, messages, request.briefing, request.max_tokens, extras


async def past_turns(her, **changes):
    replays = bea.Replays(her.host, **changes)
    return replays, [await replays.find(end.seq) for end in await her.journal("turn")]


def answer_somehow(dice):
    def answer(request):
        if request.messages[-1].role == "user" and dice.random() < 0.3:
            return call("roll", sides=dice.randrange(2, 20))
        words = f"Answer {dice.random()}. " * dice.choice([1, 40])
        return [speak(words) if tool == "speak" else send(place, words) for place, tool in request.answer_by.items()]

    return answer


@pytest.mark.parametrize("privacy", ["strict", "shared"])
async def test_every_request_of_a_busy_life_is_rebuilt_as_it_was_sent(tmp_path, privacy):
    dice = random.Random(privacy)
    model = ScriptedModel(otherwise=answer_somehow(dice), images=True)
    config = {"privacy": privacy, "consciousness.context_max_tokens": 11_000, "attention.guest_turns_per_minute": 0}
    for life in range(2):
        background = ScriptedModel(otherwise=lambda request: f"Recap {dice.random()}.", images=True)
        async with harness(Dice, home=tmp_path, config=config, model=model, background=background) as her:
            for number in range(40):
                who = dice.choice(["ana", "ben", None])
                is_private = bool(who) and dice.random() < 0.3
                images = (PICTURE,) if dice.random() < 0.1 else ()
                text = dice.choice(["bea, hello ", "chatter "]) + "word " * dice.choice([1, 150])
                line = await her.hear(text, who, private=is_private, images=images)
                if dice.random() < 0.2:
                    await her.host.edit(line.conversation, line.id, f"bea, edit {number}")
                if dice.random() < 0.05:
                    await her.host.owner.save_prompt("soul", f"You are number {life}-{number}.")
                await her.advance(dice.choice([1, 200]))
            replays, turns = await past_turns(her)
            rebuilt = [request for turn in turns for request in await replays.requests(turn)]
            assert len(rebuilt) == len(model.requests) > 30
            for again, sent in zip(rebuilt, model.requests, strict=True):
                assert as_sent(again) == as_sent(sent)
            assert len(await her.journal("handoff")) > life


async def test_instructions_are_stored_once_for_each_change(tmp_path):
    for soul in ("One.", "Two.", "One."):
        async with harness(home=tmp_path, model=ScriptedModel(otherwise=speak("Hi."))) as her:
            await her.host.owner.save_prompt("soul", soul)
            for _ in range(3):
                await her.hear("hello")
    with closing(sqlite3.connect(tmp_path / "bea.db")) as db:
        souls = [json.loads(data)["prompts"]["soul"] for (data,) in db.execute("SELECT data FROM instructions")]
    assert sorted(soul for soul in souls if len(soul) < 10) == ["One.", "Two."]


async def test_a_replay_answers_the_same_call_from_the_record_and_leaves_only_its_cost():
    script = [call("roll", sides=20), speak("You got it.", "happy")]
    async with harness(Dice, model=ScriptedModel(*script, *script)) as her:
        await her.hear("roll a d20")
        await her.host.owner.save_prompt("soul", "You are somebody else.")
        before = await her.host.journal.latest_seq()
        replays, (turn,) = await past_turns(her)
        replay = await replays.run(turn)

        assert replay.now.calls == turn.then.calls
        assert [(each.name, each.result) for each in replay.now.calls] == [("roll", "roll number 1"), ("speak", "")]
        assert (replay.caveat, replay.has_old_prompts) == ("", True)
        assert (her.skill("dice").rolls, her.spoken) == (1, ["You got it."])
        assert {event.type for event in await her.host.journal.read(after=before)} == {"cost"}
        assert as_sent(her.model.requests[2]) == as_sent(her.model.requests[0])
        assert "roll number 1" in text_of(her.model.requests[3])


async def test_another_model_and_soul_are_used_and_an_unrecorded_call_ends_the_take():
    async with harness(Dice, model=ScriptedModel(call("roll", sides=20), speak("Done."))) as her:
        await her.hear("roll a d20")
        other = her.models["other"] = ScriptedModel(call("roll", sides=4))
        replays, (turn,) = await past_turns(her, model="test:other", soul="You are a pirate.")
        now = (await replays.run(turn)).now
        assert (now.model, now.is_unfinished, her.skill("dice").rolls) == ("test:other", True, 1)
        assert other.requests[0].system.startswith("You are a pirate.")


async def test_the_spend_is_estimated_counted_and_capped():
    prices = {"test:mind": {"input": 100.0, "output": 100.0}}
    async with harness(config={"budget.prices": prices}, model=ScriptedModel(otherwise=speak("Hi."))) as her:
        await her.hear("hello")
        replays, (turn,) = await past_turns(her)
        assert await replays.estimate([turn, turn]) == pytest.approx(2 * turn.then.usd)
        now = (await replays.run(turn)).now
        assert now.usd > 0
        assert sum(row.usd for row in await her.host.owner.spend()) == pytest.approx(turn.then.usd + now.usd)
        await her.configure({"budget.daily_usd": turn.then.usd})
        with pytest.raises(bea.BudgetError):
            await replays.run(turn)


async def test_a_model_that_is_down_stops_a_replay():
    async with harness(model=ScriptedModel(speak("Hi."), otherwise=ModelError("key", "The key was refused."))) as her:
        await her.hear("hello")
        replays, (turn,) = await past_turns(her)
        with pytest.raises(bea.BeaError, match="The key was refused"):
            await replays.run(turn)


async def test_forgotten_and_deleted_words_are_in_no_rebuilt_request(tmp_path):
    async with harness(Dice, home=tmp_path, model=ScriptedModel(otherwise=call("stay_silent"))) as her:
        await her.host.owner.save_prompt("soul", "Be kind to Zelmira, who keeps ocelots.")
        await her.hear("bea, my password is marmalade", "Zelmira")
        regret = await her.hear("bea, something rude", "ben")
        await her.hear("bea, hello", "ben")
        await her.host.owner.save_prompt("soul", "Be kind.")
        numbers = [end.seq for end in await her.journal("turn")]
        await her.host.owner.forget("test:Zelmira")
        await her.host.retract(regret.conversation, regret.id)
        await her.settle()

        replays = bea.Replays(her.host)
        for number in numbers[:2]:
            with pytest.raises(bea.BeaError, match="have been removed"):
                await replays.find(number)
        replay = await replays.run(await replays.find(numbers[2]))
        assert "no longer stored" in replay.caveat
        assert "bea, hello" in text_of(her.model.requests[-1])
        assert not any(word in text_of(her.model.requests[-1]) for word in ("marmalade", "rude", "ocelots"))
    assert not any(word in (tmp_path / "bea.db").read_bytes() for word in (b"marmalade", b"ocelots"))


async def test_a_request_that_lost_a_line_says_so():
    async with harness(model=ScriptedModel(otherwise=speak("Hi."))) as her:
        first = await her.hear("one")
        await her.hear("two")
        await her.host.retract(first.conversation, first.id)
        replays = bea.Replays(her.host)
        replay = await replays.run(await replays.find((await her.journal("turn"))[-1].turn))
        assert "not exactly as it was" in replay.caveat


async def test_a_turn_that_never_was_is_told_from_one_that_is_gone():
    async with harness(model=ScriptedModel(otherwise=call("stay_silent"))) as her:
        line = await her.hear("hello", "ana", private=True)
        (end,) = await her.journal("turn")
        replays = bea.Replays(her.host)
        for which in (0, 99_999, "9" * 40, "nonsense", "", line.seq):
            with pytest.raises(bea.BeaError, match="There is no turn"):
                await replays.find(which)
        await her.host.owner.forget("test:ana")
        with pytest.raises(bea.BeaError, match="has been removed"):
            await replays.find(end.seq)
