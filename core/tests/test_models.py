from datetime import UTC, datetime

import pytest

import bea
from bea.llm import CallDelta, Model, ModelError, Reply, Usage
from bea.testing import MovableClock, ScriptedModel, call, harness, send, speak

POOL = {"models.mind": ["test:mind", "test:spare"]}
DOWN = ModelError("outage", "It is overloaded.")


def evening():
    return MovableClock(datetime(2026, 3, 2, 20, tzinfo=UTC))


def notices(her):
    return [event.text for event in her.events if event.type == "notice"]


async def test_the_pool_falls_back_and_then_keeps_to_the_warm_member():
    async with harness() as her:
        spare = her.models["spare"] = ScriptedModel(otherwise=speak("Spare here."))
        await her.configure(POOL)
        her.model.will(ModelError("rate_limit", "Slow down.", retry_after=5))
        for _ in range(3):
            await her.hear("hi")
            await her.advance(10)
        assert (len(her.model.requests), len(spare.requests), len(her.spoken)) == (1, 3, 3)


async def test_rotate_changes_the_member_every_turn():
    async with harness() as her:
        spare = her.models["spare"] = ScriptedModel()
        await her.configure(POOL | {"models.rotate": True})
        for _ in range(4):
            await her.hear("hi")
        assert len(her.model.requests) == len(spare.requests) == 2


async def test_once_someone_has_heard_part_of_the_answer_the_next_model_goes_on_from_it():
    class Breaks(Model):
        async def complete(self, request, on_delta):
            await on_delta(CallDelta(0, "speak", '{"mood": "happy", "message": "First this. And th'))
            raise DOWN

    async with harness() as her:
        her.models |= {"breaks": Breaks()}
        await her.configure({"models.mind": ["test:breaks", "test:mind"]})
        await her.hear("hi")
        await her.advance(600)
        assert (her.spoken, len(her.model.requests)) == (["First this."], 1)
        assert '"First this."' in her.model.last
        assert "You were cut off" in her.model.last


async def test_with_every_model_down_the_person_is_told_once_and_answered_later(her):
    her.model.otherwise = DOWN
    await her.hear("bea?", "ana")
    await her.advance(300)
    assert [(message.notice, "not answering" in message.text) for message in her.sent] == [(True, True)]
    assert "overloaded" in (await her.journal("failure"))[0].text
    her.model.otherwise = send("test:lobby", "Back!")
    await her.advance(60)
    assert [message.text for message in her.sent[1:]] == ["Back!"]
    assert her.model.last.count('"bea?"') == 1


async def test_a_dead_key_is_told_to_the_owner_once(her):
    her.model.otherwise = ModelError("key", "The key was refused.")
    await her.hear("hi")
    await her.advance(3600)
    assert notices(her) == ["test:mind cannot be used. The key was refused."]


async def test_at_the_cap_a_human_gets_one_notice_a_bot_none_and_the_owner_has_a_reserve(tmp_path):
    options = {"home": tmp_path, "clock": evening(), "config": {"budget.daily_usd": 1}}
    async with harness(**options, model=ScriptedModel(usd=0.1)) as her:
        for _ in range(12):
            await her.hear("bea?", "ana")
            await her.advance(15)
        await her.hear("bea?", bea.Author("test", "b", "robot", bot=True), "test:bots")
        assert len(her.model.requests) == 9
        assert [(message.conversation, "budget is spent" in message.text) for message in her.sent] == [
            ("test:lobby", True)
        ]
        assert sum("80%" in text for text in notices(her)) == 1
    async with harness(**options, model=ScriptedModel(usd=0.11), background=ScriptedModel(usd=0.01)) as her:
        with pytest.raises(bea.BudgetError):
            await her.host.complete("Summarise.", "text")
        for _ in range(3):
            await her.hear("me")
        assert len(her.model.requests) == 1
        await her.advance(4 * 3600)
        await her.hear("bea, a new day", "ana")
        assert len(her.model.requests) == 2


async def test_ambient_turns_stop_first():
    async with harness(clock=evening(), config={"budget.daily_tokens": 95_000}) as her:
        her.model.otherwise = Reply(calls=(call("stay_silent"),), usage=Usage(9000, 1000))
        for _ in range(10):
            await her.hear("chatter", "ben")
            await her.advance(30)
        assert len(her.model.requests) == 6
        await her.hear("bea?", "ana")
        assert len(her.model.requests) == 7


async def test_spend_is_paced_over_the_day():
    midnight = MovableClock(datetime(2026, 3, 2, tzinfo=UTC))
    async with harness(clock=midnight, config={"budget.daily_usd": 1}, model=ScriptedModel(usd=0.1)) as her:
        for wait, turns in ((0, 4), (18 * 3600, 9)):
            await her.advance(wait)
            for _ in range(10):
                await her.hear("bea?", "ana")
                await her.advance(15)
            assert len(her.model.requests) == turns


async def test_the_reported_cost_wins_then_the_owners_price_and_unknown_is_never_free():
    async with harness(config={"budget.daily_usd": 5}, model=ScriptedModel(usd=None)) as her:
        her.model.will(
            *(Reply(calls=(speak("Hi."),), usage=Usage(1000, 100, 400, usd=usd)) for usd in (None, None, 0.5))
        )
        await her.hear("one")
        assert "price of test:mind is unknown" in notices(her)[0]
        await her.configure({"budget.prices": {"test:mind": {"input": 10, "output": 100, "cached": 0}}})
        await her.hear("two")
        await her.hear("three")
        assert [cost.data["usd"] for cost in await her.journal("cost")] == pytest.approx([0.0057, 0.016, 0.5])
        (row,) = await her.host.owner.spend()
        assert (row.calls, row.unpriced_calls, row.cached_tokens) == (3, 1, 1200)


async def test_the_owners_check_tries_a_resting_model_again():
    async with harness(model=ScriptedModel(ModelError("key", "No credit."), speak("I am Bea."))) as her:
        assert [(await her.host.owner.check())[0].level for _ in range(2)] == ["fault", "ok"]


async def test_a_skill_asks_a_named_model_with_as_much_history_as_fits():
    async with harness() as her:
        named = her.models["named"] = ScriptedModel("Four.", context_tokens=2000)
        history = [("old " * 2000, "Too long."), ("One and one?", "Two.")]
        assert await her.host.complete("Add.", "Twice?", max_tokens=50, model="Test:named", history=history) == "Four."
        said = [(message.role, message.text) for message in named.requests[0].messages]
        assert said == [("user", "One and one?"), ("assistant", "Two."), ("user", "Twice?")]
        assert not her.background.requests


async def test_what_a_skill_spends_elsewhere_counts_toward_the_budget():
    config = {"budget.daily_usd": 1, "budget.prices": {"other:big": {"input": 0.5, "output": 2}}}
    async with harness(config=config) as her:
        her.host.record_spend("other:big", Usage(1_000_000))
        her.host.check_budget()
        her.host.record_spend("other:small", Usage(10, usd=0.5))
        with pytest.raises(bea.BudgetError):
            her.host.check_budget()
        await her.settle()
        assert [(row.role, row.usd) for row in await her.host.owner.spend()] == [("test", 0.5), ("test", 0.5)]
