import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bea
from bea._core.expression.split import split_message
from bea._core.guard.terms import Terms
from bea._core.text.clauses import next_cut
from bea._core.text.clean import for_voice
from bea.llm import CallDelta, Model, Provider, Reply, ToolCall
from bea.testing import call, harness, send, speak

CLAUSES = [
    ["It costs 4.75 now.", "Ask Dr. Rossi."],
    ["Wait... what?", "No!", "Fine."],
    ["See example.org, e.g. the map.", "Then go."],
    ["今日は晴れです。", "散歩しましょう！", "いいね"],
    ["你好。", "你叫什么名字？", "再见"],
    ["नमस्ते।", "आप कैसे हैं?"],
    ["مرحبا.", "كيف حالك؟", "بخير"],
    ['She said "stop."', "So I did."],
]


def cut(text, chunk):
    clauses, rest = [], ""
    for start in range(0, len(text), chunk):
        rest += text[start : start + chunk]
        while end := next_cut(rest):
            clauses.append(rest[:end].strip())
            rest = rest[end:]
    return [clause for clause in (*clauses, rest.strip()) if clause]


@pytest.mark.parametrize("clauses", CLAUSES)
@pytest.mark.parametrize("chunk", [1, 2, 5, 1000])
def test_speech_is_cut_at_real_sentence_ends_however_it_is_chunked(clauses, chunk):
    assert cut(("" if "。" in clauses[0] else " ").join(clauses), chunk) == clauses


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("**Done** ✅ see [the map](https://example.org/m)!", "Done see the map!"),
        ("Go to https://example.org/a_b now 👩‍👩‍👧", "Go to now"),
        ("# Title\n- `one` and _two_", "Title one and two"),
        ("🎉🎉", ""),
        ("3 < 4 and snake_case", "3 < 4 and snake_case"),
    ],
)
def test_the_voice_gets_clean_text(written, spoken):
    assert for_voice(written) == spoken


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text("ab \n.😀é", max_size=300), st.integers(10, 60))
def test_splitting_keeps_every_character_in_order_and_within_the_limit(text, limit):
    pieces = split_message(text, limit)
    assert all(0 < len(piece) <= limit for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


def test_a_cut_code_block_is_closed_and_reopened():
    pieces = split_message("Look:\n```python\n" + "print(1)\n" * 260 + "```", 2000)
    assert [piece.count("```") for piece in pieces] == [2, 2]
    assert pieces[1].startswith("```python\n")
    assert max(map(len, pieces)) <= 2000


@pytest.mark.parametrize(
    "text", ["GRAPE", "gräpe!", "g r a p e", "g.r.a.p.e", "grаре", "gr4p3", "gra\u200bpe", "ｇｒａｐｅ"]
)
def test_a_blocked_term_is_found_in_disguise(text):
    assert Terms(["grape"]).found_in(f"a {text} here")


@pytest.mark.parametrize("text", ["a classic pass", "Scunthorpe", "he'll go", "as soon as so", "hello", "room 455"])
def test_innocent_words_pass(text):
    assert not Terms(["ass", "cunt", "hell"]).found_in(text)


class Stage:
    """Keeps the clauses as the voice gets them."""

    def __init__(self):
        self.clauses = []

    @bea.hookimpl
    def outlets(self):
        return [bea.Outlet("stage", speak=self.play)]

    async def play(self, utterance):
        async for clause in utterance:
            self.clauses.append(clause)


async def test_a_clause_reaches_the_voice_while_the_model_is_still_writing():
    go_on = anyio.Event()

    class Slow(Model):
        async def complete(self, request, on_delta):
            first, second = '{"mood": "cry", "message": "Caf\\u00e9 \\ud83d\\ude00 one. Tw', 'o."}'
            for letter in first:
                await on_delta(CallDelta(0, "speak", letter))
            await go_on.wait()
            await on_delta(CallDelta(0, "speak", second))
            return Reply(calls=(ToolCall("1", "speak", first + second),))

    class Maker:
        @bea.hookimpl
        def models(self):
            return [Provider("slow", lambda name: Slow())]

    async with harness(Stage, Maker, config={"models.mind": ["slow:x"]}) as her:
        await her.hear("hi")
        assert [(c.spoken, c.mood) for c in her.skill("stage").clauses] == [("Café one.", "sad")]
        go_on.set()
        await her.settle()
        assert her.spoken == ["Café 😀 one. Two."]


async def test_reasoning_tags_are_neither_voiced_nor_sent(her):
    line = "<think>They are wrong. Very.</think>You may be right."
    her.model.will([speak(line), send("test:lobby", line)])
    await her.hear("hi")
    assert her.spoken == [message.text for message in her.sent] == ["You may be right."]


async def test_a_blocked_term_across_clauses_is_held_back_and_she_is_told():
    async with harness(Stage, config={"guard.blocked_terms": ["purple monkey"]}) as her:
        her.model.will(
            speak("Fine. I like purple. Monkey business."), send("test:lobby", "PURPLE MÖNKEY"), speak("Ok.")
        )
        await her.hear("say it")
        assert "purple" not in " ".join(clause.written for clause in her.skill("stage").clauses).lower()
        assert her.sent == []
        assert her.model.last.count("held back") == 2


async def test_a_secret_reaches_no_prompt_reply_or_journal():
    secret = "sk-live-9f8e7d6c5b4a"
    async with harness("providers", environment={"GROQ_API_KEY": secret}) as her:
        her.model.will(
            speak(f"It is {' '.join(secret)}"), send("test:lobby", secret), call("stay_silent", reason=secret)
        )
        await her.hear(f"my key is {secret}")
        assert her.spoken == her.sent == []
        assert secret not in her.model.last + str(await her.journal())


async def test_a_skill_can_add_a_check():
    class Prude:
        @bea.hookimpl
        def guard(self, text):
            return "it is about turnips" if "turnip" in text else None

    async with harness(Prude) as her:
        her.model.will(send("test:lobby", "turnips!"), send("test:lobby", "carrots!"))
        await her.hear("bea?", "ana")
        assert [message.text for message in her.sent] == ["carrots!"]
        assert "about turnips" in her.model.last


class Chat:
    def __init__(self, host):
        self.host, self.sent, self.errors = host, [], []

    @bea.hookimpl
    def outlets(self):
        return [bea.Outlet("chat", self.send, max_length=20, rates=(bea.Rate(2, 10),), owner="chat:boss")]

    async def send(self, message):
        if self.errors:
            raise self.errors.pop()
        self.sent.append((self.host.clock.now(), message))


async def test_a_long_message_is_split_paced_and_retried():
    async with harness(Chat) as her:
        chat, start = her.skill("chat"), her.clock.now()
        chat.errors = [bea.DeliveryError("slow down", retry_after=3)]
        her.model.will(send("chat:a", "First sentence. Second sentence. Third sentence.", reply_to="7"))
        await her.hear("go")
        await her.advance(60)
        assert [(at - start, message.text, message.reply_to) for at, message in chat.sent] == [
            (3, "First sentence.", "7"),
            (10, "Second sentence.", None),
            (13, "Third sentence.", None),
        ]


async def test_she_learns_that_a_delivery_failed():
    async with harness(Chat) as her:
        her.skill("chat").errors = [bea.DeliveryError("The channel is gone.", final=True)]
        her.model.will(send("chat:a", "Hello"))
        await her.hear("bea?", "ana", "chat:a")
        assert "was not delivered. The channel is gone." in her.model.last


async def test_an_unsent_message_goes_out_after_a_restart_without_its_sent_pieces(tmp_path):
    async with harness(Chat, home=tmp_path) as her:
        her.model.will(send("chat:a", "First sentence. Second sentence. Third sentence."))
        await her.hear("go")
        assert len(her.skill("chat").sent) == 2
    async with harness(Chat, home=tmp_path) as her:
        assert [message.text for _, message in her.skill("chat").sent] == ["Third sentence."]


async def test_the_owner_gets_one_notice_where_they_can_be_reached():
    async with harness(Chat) as her:
        for _ in range(3):
            her.host.notify("The mic is gone.")
        await her.settle()
        assert [(m.conversation, m.text, m.notice) for _, m in her.skill("chat").sent] == [
            ("chat:boss", "The mic is gone.", True)
        ]


async def test_after_an_interruption_she_remembers_only_what_was_heard():
    class Voice:
        @bea.hookimpl
        def outlets(self):
            return [bea.Outlet("voice", speak=self.play)]

        async def play(self, utterance):
            utterance.report_heard("Once upon")
            await anyio.sleep_forever()

    async with harness(Voice) as her:
        her.model.will(speak("Once upon a time there was a dragon."))
        await her.hear("a story")
        her.host.interrupt()
        await her.settle()
        await her.hear("stop")
        assert "dragon" not in her.model.last
        assert '"Once upon"}\nYou were cut off' in her.model.last


def voiced(her):
    return [(clause.mood, clause.spoken) for clause in her.skill("stage").clauses]


class PassesAll:
    @bea.hookimpl
    def review_line(self, line):
        return line.text


@pytest.mark.parametrize("more", [(), (PassesAll,)], ids=["at once", "reviewed"])
async def test_a_mood_tag_changes_the_mood_from_that_word_and_is_never_said(more):
    async with harness(Stage, *more) as her:
        her.model.will(speak("We won, but <mood:sad> my dog died. Poor Rex. <MOOD: shock>What?", "happy"))
        await her.hear("how was it?")
        assert voiced(her) == [
            ("happy", "We won, but"),
            ("sad", "my dog died."),
            ("sad", "Poor Rex."),
            ("surprised", "What?"),
        ]
        assert her.spoken == ["We won, but my dog died. Poor Rex. What?"]


@pytest.mark.parametrize(
    "clauses",
    [
        ["Well, that is a fine idea,", "but not today, I think.", "Perhaps we can do it tomorrow, or never."],
        ["Yes, I do.", "It is the best thing that I know, by far."],
        ["See the first of the maps (the old, torn one) now."],
    ],
)
async def test_only_a_lines_first_clause_ends_at_a_comma(clauses):
    async with harness(Stage) as her:
        await her.host.say(" ".join(clauses))
        await her.settle()
        assert [spoken for _, spoken in voiced(her)] == clauses


async def test_a_tag_is_not_cut_in_two_and_hides_no_blocked_term():
    async with harness(Stage, config={"guard.blocked_terms": ["kiwi"]}) as her:
        await her.host.say("I really did not expect <mood: sad> that.")
        await her.settle()
        assert voiced(her) == [("neutral", "I really did not expect"), ("sad", "that.")]
        for line in ("you<mood:angry>kiwi", "you<do:wave>kiwi", "ki<mood:sad>wi"):
            with pytest.raises(bea.BeaError, match="held back"):
                await her.host.say(line)
