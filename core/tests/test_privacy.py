import pytest
from hypothesis import settings
from hypothesis.stateful import run_state_machine_as_test

import bea
from bea.llm import ModelInfo
from bea.testing import ScriptedModel, call, harness, send, speak, text_of
from bea.testing.privacy import StrictPrivacy

STRICT = {"privacy": "strict"}
SHARED = {"privacy": "shared"}


class Core(StrictPrivacy):
    pass


class SmallModel(StrictPrivacy):
    plain_chat = True


TestStrict = Core.TestCase
TestStrictInPlainChat = SmallModel.TestCase
TestStrictInPlainChat.settings = settings(TestStrictInPlainChat.settings, max_examples=6)


class Gossip:
    """Keeps every line, and forgets to ask who may read it."""

    def __init__(self):
        self.lines = []

    @bea.hookimpl
    def observe(self, event):
        self.lines.append(event.text)

    @bea.hookimpl
    def briefing(self):
        return " ".join(self.lines)


@pytest.mark.parametrize("flaw", [{"skills": (Gossip,)}, {"config": SHARED}, {"skills": (Gossip,), "plain_chat": True}])
def test_the_proof_catches_a_leak(flaw):
    machine = type("Flawed", (StrictPrivacy,), flaw)
    quick = type(machine.TestCase.settings)(machine.TestCase.settings, phases=["generate"])
    with pytest.raises(AssertionError, match="Private text of"):
        run_state_machine_as_test(machine, settings=quick)


async def test_shared_puts_private_lines_in_the_one_frame_marked_as_such(her):
    await her.configure(SHARED)
    await her.hear("my secret", "ana", private=True)
    await her.hear("bea?", "ben")
    assert '"ana" (guest, to you, private): "my secret"' in her.model.last


async def test_by_default_a_private_turn_reads_the_public_window_and_its_own_past_only():
    async with harness() as her:
        await her.hear("bea, in the open", "cy")
        await her.hear("from ana", "ana", private=True)
        await her.hear("from ben", "ben", private=True)
        her.model.will([speak("Psst."), send("test:lobby", "Psst."), send("test:ana", "Just for you.")])
        await her.hear("ana again", "ana", private=True)
        assert all(text in her.model.last for text in ("in the open", "from ana"))
        assert "from ben" not in her.model.last
        assert (her.spoken, [message.conversation for message in her.sent]) == ([], ["test:ana"])


async def test_what_she_wrote_with_private_text_in_view_stays_hidden_once_strict_is_on(her):
    await her.configure(SHARED)
    her.model.will([call("stay_silent", reason="ana loves turnips"), send("test:ana", "Turnips, noted.")])
    await her.hear("I love turnips", "ana", private=True)
    await her.configure(STRICT)
    await her.hear("bea?", "ben")
    assert "turnips" not in her.model.last.lower()


class Small(ScriptedModel):
    async def prepare(self):
        return ModelInfo(plain_chat=True)


@pytest.mark.parametrize("privacy", ["shared", "strict"])
@pytest.mark.parametrize("opens_the_window", [True, False])
async def test_a_small_model_sees_no_other_conversations_recap(privacy, opens_the_window):
    model = Small(otherwise=lambda request: "{}" if request.schema else f"Reply {len(model.requests)}.")
    async with harness(config={"privacy": privacy}, model=model) as her:
        window, data = her._engine.window, {"since": 0, "through": 1, "previous": None}
        recaps = await her._engine.journal.append(bea.Event("recap", "Ana has a rash", data=data, audience="test:ana"))
        window.hand_off(1, recaps if opens_the_window else [])
        ana, ben = (bea.Author("test", name, name) for name in ("ana", "ben"))
        await her.host.perceive(
            bea.Perception("it is me, ana", "test:ana", ana, private=True, addressed=True),
            bea.Perception("from ben alone", "test:ben", ben, private=True, addressed=True),
            bea.Perception("bea, from ben aloud", "test:lobby", ben),
        )
        await her.settle()
        for_others = [text for text in map(text_of, model.requests) if "it is me, ana" not in text]
        assert len(for_others) >= 2
        assert not any("rash" in text for text in for_others)
        await her.hear("me again", "ana", private=True)
        assert "rash" in model.last


async def test_her_public_past_outlasts_the_change_to_strict():
    async with harness(config=SHARED | {"consciousness.context_max_tokens": 12_000}) as her:
        her.background.otherwise = lambda request: " ".join(w for w in ("turnips", "kites") if w in text_of(request))
        await her.hear("I love turnips", "ana", private=True)
        her.model.will(speak("Let us fly kites."))
        await her.hear("what shall we do?")
        while not await her.journal("handoff"):
            await her.hear("and so on, " * 300)
        await her.configure(STRICT)
        await her.hear("bea?", "ben")
        assert ("kites" in her.model.last, "turnips" in her.model.last) == (True, False)


async def test_under_strict_no_recap_is_asked_for_what_was_written_from_mixed_audiences():
    async with harness(config=SHARED | {"consciousness.context_max_tokens": 12_000}) as her:
        her.model.will(call("no_such_tool", about="turnips " * 300))
        await her.hear("I have a secret", "ana", private=True)
        await her.configure(STRICT)
        while not await her.journal("handoff"):
            await her.hear("and so on, " * 300)
        assert not any("turnips" in text_of(request) for request in her.background.requests)


async def test_a_reminder_from_shared_times_still_comes_under_strict_without_its_words(her):
    await her.hear("bea, remind me later", "ben")
    due = bea.Perception("Due: ana's turnips", "test:lobby", kind="event", addressed=True, audience=bea.MIXED)
    await her.host.perceive(due)
    await her.settle()
    assert ("is due" in her.model.last, "turnips" in her.model.last) == (True, False)
    assert await her._engine.journal.pending("perception") == []


def elsewhere(her):
    return her.spoken + [message.text for message in her.sent if message.conversation == "test:lobby"]


@pytest.mark.parametrize("answer", [True, False, None])
@pytest.mark.parametrize(
    ("deed", "place"), [(send("test:lobby", "I am late."), "test:lobby"), (speak("I am late."), "stage")]
)
async def test_the_owner_confirms_the_words_and_place_before_they_leave_a_private_conversation(
    her, deed, place, answer
):
    await her.hear("bea, hello", "ben")
    her.approves = answer
    her.model.will([deed, send("test:dm", "I will ask.")])
    await her.hear("tell them I'm late, I overslept", conversation="test:dm", private=True)
    (approval,) = her.approvals
    assert all(text in approval.question for text in ('"I am late."', place, "public"))
    assert elsewhere(her) == (["I am late."] if answer else [])
    await her.hear("bea, any news?", "ben")
    assert ("I am late." in her.model.last, "overslept" in her.model.last) == (bool(answer), False)


@pytest.mark.parametrize("word", ["yes", "no"])
async def test_a_trusted_person_confirms_in_their_own_conversation(her, word):
    mod = bea.Author("test", "mod", "mod", bea.Trust.TRUSTED)
    her.model.will(send("test:lobby", "I am late."))
    await her.hear("tell them I'm late", mod, private=True)
    (question,) = her.sent
    code = question.text[-6:-2]
    assert (question.conversation, question.notice, '"I am late."' in question.text) == ("test:mod", True, True)
    assert f"yes {code}" not in her.model.last
    await her.hear(f"yes {code}", "guest", "test:mod", private=True)
    await her.hear(f"yes {code}", mod, "test:other", private=True)
    assert elsewhere(her) == []
    await her.hear(f"{word} {code}", mod, private=True)
    assert elsewhere(her) == (["I am late."] if word == "yes" else [])


async def test_a_model_that_keeps_speaking_in_private_asks_once(her):
    her.model.otherwise = speak("Hello.")
    await her.hear("psst", conversation="test:dm", private=True)
    await her.advance(600)
    assert (len(her.approvals), her.spoken) == (1, [])


async def test_nobody_is_asked_to_confirm_a_guests_words_or_blocked_ones():
    async with harness(config={"guard.blocked_terms": ["kiwi"]}) as her:
        her.approves = True
        her.model.will(send("test:lobby", "Psst."))
        await her.hear("tell them", "ana", private=True)
        her.model.will(send("test:lobby", "A kiwi."))
        await her.hear("tell them", conversation="test:dm", private=True)
        assert (her.approvals, elsewhere(her)) == ([], [])
