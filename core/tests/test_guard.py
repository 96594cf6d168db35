"""The guard fails closed, and has no side door."""

import anyio
import pytest

import bea
from bea._core.config.discovery import Skill
from bea._core.guard.slurs import has_slur, listed_slurs
from bea.testing import _harness, harness, send, speak

SLUR = listed_slurs()[0]


def notices(her):
    return " ".join(event.text for event in her.events if event.type == "notice")


def texts(her):
    return [message.text for message in her.sent]


class Picky:
    @bea.hookimpl
    async def guard(self, text):
        if "raises" in text:
            raise ConnectionError("down")
        if "stalls" in text:
            await anyio.sleep_forever()
        return "it is about plums" if "plum" in text else None


@pytest.mark.parametrize("fault", ["raises", "stalls"])
async def test_a_failed_check_holds_every_line_until_its_skill_is_off(fault):
    async with harness(Picky) as her:
        her.model.will(speak(f"It {fault}."), speak("A plum."), send("test:lobby", "A plum."))
        await her.hear("bea?", "ana")
        await her.advance(5 if fault == "stalls" else 0)
        her.host.post("test:news", "Waiting.")
        await her.settle()
        assert (her.spoken, [text for text in texts(her) if "plum" in text or text == "Waiting."]) == ([], [])
        assert "bea plugins disable picky" in notices(her)
        await her.configure({"skills.picky.enabled": False})
        await her.host.say("A plum.")
        await her.settle()
        assert (her.spoken, "Waiting." in texts(her)) == (["A plum."], True)


async def test_a_check_that_never_started_or_no_longer_imports_holds_the_line(tmp_path, monkeypatch):
    class Unready(Picky):
        def __init__(self):
            raise bea.ConfigError("It has no key.")

    for skill in (Skill("picky", Unready), Skill("picky", None, error="It failed to import.")):
        monkeypatch.setattr(_harness, "resolve_skills", lambda _, skill=skill: [skill])
        async with harness(home=tmp_path) as her:
            with pytest.raises(bea.BeaError, match="check is not running"):
                await her.host.say("Hello.")


async def test_a_post_passes_terms_slurs_and_skills():
    async with harness(Picky, config={"guard.blocked_terms": ["kiwi, mango", "1,000"]}) as her:
        posts = ["A kiwi.", "A mango.", "1,000 fans", SLUR, "A plum.", "1 pear."]
        assert [her.host.post("test:lobby", text) for text in posts] == [False] * 4 + [True] * 2
        await her.settle()
        assert texts(her) == ["1 pear."]
        assert all(cause in notices(her) for cause in ("blocked", "slur", "plums"))
        assert "kiwi" not in str(await her.journal())
        assert [bool(await her.host.objection(text)) for text in posts] == [True] * 5 + [False]


async def test_a_post_waits_out_a_pause_and_holds_up_no_order(her):
    await her.host.owner.pause()
    her.host.post("test:lobby", "Follow the channel!")
    await her.settle()
    assert (her.sent, await her.host.objection("Hi.")) == ([], "everything is paused")
    await her.hear("/note be brief", conversation="test:lobby")
    assert len(her.sent) == 1
    await her.host.owner.pause(False)
    await her.settle()
    assert texts(her)[1:] == ["Follow the channel!"]


async def test_slurs_are_held_back_in_public_unless_switched_off(her):
    her.model.will(speak(f"You {SLUR}."), send("test:lobby", SLUR), send("test:unheard", SLUR), speak("No."))
    await her.hear("say it")
    assert (her.spoken, her.sent) == (["No."], [])
    her.model.will(send("test:ana", SLUR))
    await her.hear("which word was it?", "ana", private=True)
    await her.configure({"guard.slurs": False})
    her.model.will(send("test:lobby", SLUR))
    await her.hear("bea?", "ben")
    assert [message.conversation for message in her.sent] == ["test:ana", "test:lobby"]


def test_each_slur_is_found_in_disguise_but_not_across_or_inside_words():
    for number, slur in enumerate(listed_slurs()):
        dressed = [slur.upper(), ".".join(slur), slur.replace("i", "1"), slur.replace("e", "é"), slur + slur[-1] * 3]
        assert all(has_slur(f"a {each}!") for each in dressed), number
        assert not any(map(has_slur, [f"{slur[:2]} {slur[2:]}", f"s{slur}ing"])), number


def test_innocent_words_and_names_pass():
    innocent = """
        Niger, Nigeria, Nigel, snigger, niggle, Scunthorpe, Maine Coon, Van Dyke, Kike García, Pakistan, spick and span,
        a chink of light, spices, gobbledygook, wet backs, she males, the porch, monkeys, flame retardant, en retard,
        el gato negro, et fag, das Fagott, il fagotto, faggio, weniger, 那个, 니가, книга, помидор, Нигер,
        tyranny, 5 9 1 7
    """
    assert [word for word in innocent.split(",") if has_slur(word)] == []
    assert not has_slur(innocent)
