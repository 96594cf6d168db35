"""A skill can hold her public lines, and nothing of them gets anywhere until it lets them pass."""

import math

import anyio
import pytest

import bea
from bea.testing import ScriptedModel, call, harness, send, speak, text_of


class Censor:
    def __init__(self):
        self.waiting = {}
        self.verdicts = {}
        self.decided = bea.Signal()

    @bea.hookimpl
    def review_wait(self, conversation):
        return None if conversation == "test:free" else math.inf

    @bea.hookimpl
    async def review_line(self, line):
        self.waiting[line.text] = line
        while line.text not in self.verdicts:
            await self.decided.wait()
        verdict = self.verdicts[line.text]
        if isinstance(verdict, Exception):
            raise verdict
        return verdict


async def decide(her, text, verdict):
    her.skill("censor").verdicts[text] = verdict
    her.skill("censor").decided.ring()
    await her.settle()


def aired(her):
    return her.spoken + [message.text for message in her.sent]


ANSWERS = {"speech": speak, "message": lambda text: send("test:lobby", text)}


@pytest.mark.parametrize("kind", ANSWERS)
@pytest.mark.parametrize("verdict", ["Cats rule.", "Cats are fine.", None])
async def test_only_what_passes_airs_and_stays_in_her_window(tmp_path, kind, verdict):
    model = ScriptedModel(ANSWERS[kind]("Cats rule."), otherwise=call("stay_silent"))
    async with harness(Censor, home=tmp_path, model=model) as her:
        await her.hear("bea, cats?", "ana" if kind == "message" else None)
        assert (aired(her), await her.journal("speech", "message")) == ([], [])
        assert [end.outcome for end in await her.journal("turn")] == ["answered"]
        await decide(her, "Cats rule.", verdict)
        assert aired(her) == [event.text for event in await her.journal(kind)] == ([verdict] if verdict else [])
        await her.hear("and now?")
    async with harness(Censor, home=tmp_path, model=model) as her:
        await her.hear("after a restart?")
        assert (her.skill("censor").waiting, aired(her)) == ({}, [])

    for window in map(text_of, model.requests[1:]):
        assert ("Cats rule." in window) == (verdict == "Cats rule.")
        assert ("Cats are fine." in window) == ("moderator changed" in window) == (verdict == "Cats are fine.")
        assert ("did not pass review" in window) == (verdict is None)


async def test_private_and_unreviewed_places_are_not_held_but_an_unknown_one_is():
    answers = [send("test:ana", "Psst."), [send("test:free", "Hi."), send("test:unheard", "Hello?")]]
    async with harness(Censor, model=ScriptedModel(*answers)) as her:
        await her.hear("hi", "ana", private=True)
        await her.hear("bea, hi", "ben", "test:free")
        assert (aired(her), list(her.skill("censor").waiting)) == (["Psst.", "Hi."], ["Hello?"])


async def test_a_skills_posts_and_given_speech_and_her_reactions_wait_too():
    reaction = call("react", conversation="test:lobby", message_id="m1", emoji="👍")
    async with harness(Censor, model=ScriptedModel(reaction)) as her:
        await her.hear("bea, nice", "ana", id="m1")
        her.host.post("test:lobby", "A timer.")
        await her.host.say("Ana gave five euros.")
        await her.settle()
        assert aired(her) == []
        for text in ("Ana gave five euros.", "👍", "A timer."):
            await decide(her, text, text)
        assert aired(her) == ["Ana gave five euros.", "👍", "A timer."]
        assert her.sent[0].reply_to == "m1"


async def test_a_restart_airs_nothing_and_asks_again(tmp_path):
    async with harness(Censor, home=tmp_path, model=ScriptedModel(speak("Hello."))) as her:
        await her.hear("hi")
    async with harness(Censor, home=tmp_path) as her:
        await her.advance(600)
        assert (aired(her), her.model.requests) == ([], [])
        await decide(her, "Hello.", "Hello.")
        assert aired(her) == ["Hello."]


async def test_a_reviewer_that_fails_lets_nothing_pass_and_one_that_is_switched_off_drops_its_lines():
    async with harness(Censor, model=ScriptedModel(speak("One."), speak("Two."))) as her:
        await her.hear("hi")
        await decide(her, "One.", RuntimeError("broken"))
        await her.advance(120)
        assert "One." in her.skill("censor").waiting
        await her.configure({"skills.censor.enabled": False})
        await her.hear("again")
        assert aired(her) == ["Two."]
        assert all(line.amended == "reviewed" for line in await her.journal("held"))


async def test_the_guard_also_checks_what_a_reviewer_wrote():
    async with harness(Censor, config={"guard.blocked_terms": ["kiwi"]}, model=ScriptedModel(speak("Hi."))) as her:
        await her.hear("hi")
        await decide(her, "Hi.", "I love kiwi.")
        assert aired(her) == []
        assert "passed review was held back" in (await her.journal("notice"))[-1].text


async def test_a_passed_line_waits_out_a_pause():
    async with harness(Censor, model=ScriptedModel(speak("Hi."))) as her:
        await her.hear("hi")
        await her.host.owner.pause()
        await decide(her, "Hi.", "Hi.")
        assert aired(her) == []
        await her.host.owner.pause(False)
        await her.settle()
        assert aired(her) == ["Hi."]


@pytest.mark.parametrize("how", ["deleted", "forgotten"])
async def test_an_answer_goes_with_the_line_that_it_answers(how):
    async with harness(Censor, model=ScriptedModel(send("test:lobby", "Hello Zelmira."))) as her:
        line = await her.hear("bea, greet me", "Zelmira")
        if how == "deleted":
            await her.host.retract(line.conversation, line.id)
        else:
            await her.host.owner.forget("test:Zelmira")
        await her.settle()
        await decide(her, "Hello Zelmira.", "Hello Zelmira.")
        assert (aired(her), await her.journal("message")) == ([], [])


async def test_an_outlet_prepares_the_very_utterance_that_it_later_plays():
    seen = []

    class Speaker:
        @bea.hookimpl
        def outlets(self):
            return [bea.Outlet("speaker", speak=self.speak, prepare=self.prepare)]

        async def prepare(self, utterance):
            seen.append(("prepare", utterance.id, [clause async for clause in utterance]))
            await anyio.sleep_forever()

        async def speak(self, utterance):
            seen.append(("speak", utterance.id, [clause async for clause in utterance]))
            utterance.report_heard("Hello there, everyone.")
            utterance.cancel()

    text = "Hello there, everyone. How are you all today?"
    async with harness(Censor, Speaker, model=ScriptedModel(speak(f"<do:wave>{text}"), call("stay_silent"))) as her:
        await her.hear("hi")
        assert [step for step, *_ in seen] == ["prepare"]
        await decide(her, text, text)
        assert seen[1] == ("speak", *seen[0][1:])
        assert seen[1][2][0].gestures == ("wave",)
        await her.hear("next")
        assert "How are you" not in text_of(her.model.requests[-1])


async def test_a_request_made_while_a_line_waited_is_rebuilt_as_it_was():
    async with harness(Censor, model=ScriptedModel(speak("One."), otherwise=call("stay_silent"))) as her:
        await her.hear("hi")
        await her.hear("more")
        await decide(her, "One.", "Uno.")
        await her.hear("last")
        replays = bea.Replays(her.host)
        rebuilt = [(await replays.requests(await replays.find(end.seq)))[0] for end in await her.journal("turn")]
        assert list(map(text_of, rebuilt)) == list(map(text_of, her.model.requests))
        assert "waits for review" in text_of(rebuilt[1])


async def test_words_that_a_tool_posted_leave_her_window_when_they_are_dropped():
    class Game:
        def __init__(self, host):
            self.host = host

        @bea.hookimpl
        def tools(self):
            return [bea.tool(self.shout, reaches=True)]

        async def shout(self, message: str) -> str:
            """Write in the game."""
            self.host.post("test:game", message, audience=bea.PUBLIC)
            return "Sent."

    async with harness(Censor, Game, model=ScriptedModel(call("shout", message="You all stink."))) as her:
        await her.hear("taunt them")
        await decide(her, "You all stink.", None)
        await her.hear("well?")
        assert (aired(her), "stink" in her.model.last, "did not pass review" in her.model.last) == ([], False, True)
