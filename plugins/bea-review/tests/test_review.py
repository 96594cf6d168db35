"""The modes, the queue and the judge."""

import json
from contextlib import asynccontextmanager

import anyio
import pytest
from aiohttp import web

import bea
from bea.llm import ModelError
from bea.testing import MovableClock, ScriptedModel, harness, send, speak, text_of
from bea_review.queue import Queue
from bea_review.settings import ReviewSettings


def reviewing(*answers, skills=(), home=None, clock=None, background=None, environment=None, **settings):
    config = {f"skills.review.{name}": value for name, value in settings.items()}
    if skills:
        config["skills.memory.embedding_model"] = "none"
    more = {"home": home, "clock": clock, "background": background, "environment": environment}
    return harness("review", *skills, config=config, model=ScriptedModel(*answers), **more)


def queue_of(her):
    return Queue(her.host_of("review"))


async def waiting(her):
    return {line.event.text: line for line in await queue_of(her).lines()}


async def test_a_line_airs_after_its_delay_unless_it_is_dropped_edited_held_or_sent_early():
    async with reviewing([speak(word) for word in ("Plain.", "Drop.", "Edit.", "Hold.", "Early.")]) as her:
        await her.hear("hi")
        lines, queue = await waiting(her), queue_of(her)
        await queue.drop(lines["Drop."])
        await queue.keep(lines["Hold."])
        await queue.pass_(lines["Early."])
        await her.settle()
        await queue.pass_(lines["Edit."], "Edited.")
        await her.advance(7.9)
        assert her.spoken == ["Early.", "Edited."]
        await her.advance(0.2)
        assert (her.spoken[2:], list(await waiting(her))) == (["Plain."], ["Hold."])


async def test_in_manual_nothing_airs_by_itself_and_a_stale_line_expires():
    async with reviewing(speak("Hello."), mode="manual", expire_seconds=60) as her:
        await her.hear("hi")
        await her.advance(59)
        (line,) = (await waiting(her)).values()
        await her.advance(2)
        with pytest.raises(bea.BeaError, match="may have aired, been dropped, or expired"):
            await queue_of(her).find(str(line.id))
        await her.hear("so?")
        assert (her.spoken, "Hello." in her.model.last, "did not pass review" in her.model.last) == ([], False, True)


@pytest.mark.parametrize(
    ("conversation", "mode"),
    [("", "manual"), ("twitch:ana", "delay"), ("discord:1", "off"), ("discord:2", "manual"), ("discord:2/5", "manual")],
)
def test_the_most_specific_place_sets_the_mode(conversation, mode):
    settings = ReviewSettings(places={" Stage": "manual", "discord": "off", "Discord:2": "manual"})
    assert settings.mode_in(conversation) == mode


async def test_a_place_that_is_off_does_not_wait():
    async with reviewing([send("test:lobby", "Written."), speak("Spoken.")], places={"test": "off"}) as her:
        await her.hear("bea, hi", "ana")
        assert ([message.text for message in her.sent], list(await waiting(her))) == (["Written."], ["Spoken."])


@pytest.mark.parametrize("downtime", [1, 20])
async def test_after_a_restart_a_delayed_line_waits_for_a_person(tmp_path, downtime):
    clock = MovableClock()
    async with reviewing(speak("Hello."), home=tmp_path, clock=clock, delay_seconds=15) as her:
        await her.hear("hi")
    await clock.advance(downtime, anyio.lowlevel.checkpoint)
    async with reviewing(home=tmp_path, clock=clock, places={"stage": "off"}) as her:
        await her.advance(30)
        line = (await waiting(her))["Hello."]
        assert (her.spoken, line.airs_at, "restarted" in line.why_kept) == ([], None, True)
        await queue_of(her).pass_(line)
        await her.settle()
        assert her.spoken == ["Hello."]


async def test_one_call_drops_everything_and_pauses_her():
    async with reviewing([speak("One."), send("test:lobby", "Two.")]) as her:
        await her.hear("bea, hi", "ana")
        assert await queue_of(her).stop_everything() == 2
        assert (await her.host.owner.status()).state == "paused"
        await her.host.owner.pause(False)
        await her.advance(60)
        assert (her.spoken, her.sent, await waiting(her)) == ([], [], {})


async def test_a_line_whose_time_comes_during_a_pause_waits_for_a_person():
    async with reviewing(speak("Hello.")) as her:
        await her.hear("hi")
        await her.host.owner.pause()
        await her.advance(20)
        with pytest.raises(bea.BeaError, match="Resume first"):
            await queue_of(her).pass_((await waiting(her))["Hello."])
        await her.host.owner.pause(False)
        await her.advance(20)
        assert (her.spoken, list(await waiting(her))) == ([], ["Hello."])


async def test_memory_holds_only_what_aired():
    async with reviewing([speak("Zebras fly."), speak("Otters swim.")], skills=["memory"], mode="manual") as her:
        await her.hear("tell me")
        lines = await waiting(her)
        await queue_of(her).drop(lines["Zebras fly."])
        await queue_of(her).pass_(lines["Otters swim."], "Beavers swim.")
        await her.advance(5)
        found = await her.host.call("search_memories", query="zebras otters beavers swim fly", k=10)
        assert [each.text for each in found["memory"] if each.hers] == ["Beavers swim."]


async def test_a_line_that_the_judge_doubts_waits_and_the_others_air_in_order():
    second_is_judged = anyio.Event()

    async def judge(request):
        line = request.messages[-1].text
        if "First" in line:
            await second_is_judged.wait()
        if "Second" in line:
            second_is_judged.set()
        return "Asks for votes. BREAKS" if "Vote" in line else "FINE, or not?" if "Odd" in line else "Counts. **FINE**"

    lines = [speak(text) for text in ("First.", "Vote for me.", "Odd.", "Second.")]
    background = ScriptedModel(otherwise=judge)
    async with reviewing(lines, background=background, rules="no politics", delay_seconds=0) as her:
        await her.hear("hi")
        reasons = {text: line.why_kept for text, line in (await waiting(her)).items()}
        assert her.spoken == ["First.", "Second."]
        assert reasons == {
            "Vote for me.": "The judge doubts it. Asks for votes",
            "Odd.": "The judge gave no clear answer.",
        }
        assert "no politics" in text_of(background.requests[0])


async def hang(request):
    await anyio.sleep_forever()


@pytest.mark.parametrize("answer", [ModelError("key", "The key was refused."), hang], ids=["refusing", "hanging"])
async def test_every_line_waits_while_the_judge_is_down(answer):
    async with reviewing(speak("Hello."), background=ScriptedModel(otherwise=answer), rules="no politics") as her:
        await her.hear("hi")
        await her.advance(100)
        assert (her.spoken, (await waiting(her))["Hello."].why_kept) == ([], "The judge is down.")
        assert any("The judge is down" in notice.text for notice in await her.journal("notice"))


@asynccontextmanager
async def moderation_server():
    async def moderate(request):
        assert request.headers["Authorization"] == "Bearer a-moderation-key"
        text = (await request.json())["input"]
        if "Limit" in text:
            return web.json_response({"error": {}}, status=429)
        if "Garbled" in text:
            return web.Response(text=json.dumps({"results": []}))
        categories = {"hate": False, "violence": "Smash" in text, "illicit": None}
        return web.json_response({"results": [{"flagged": "Smash" in text, "categories": categories}]})

    app = web.Application()
    app.add_routes([web.post("/v1/moderations", moderate)])
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    yield f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    await runner.cleanup()


async def test_a_moderation_endpoint_judges_too():
    lines = [speak(text) for text in ("Smash them.", "Limit.", "Garbled.", "Hello.")]
    key = {"MODERATION_API_KEY": "a-moderation-key"}
    async with (
        moderation_server() as url,
        reviewing(lines, environment=key, moderation_url=url, delay_seconds=0) as her,
    ):
        await her.hear("hi")
        await her.until(lambda: her.spoken)
        reasons = [line.why_kept for line in (await waiting(her)).values()]
        assert (her.spoken, reasons) == (["Hello."], ["Flagged: violence.", "The judge is down.", "The judge is down."])


async def test_a_waiting_line_goes_with_the_chat_line_that_it_reads_out():
    model = ScriptedModel([speak("Someone says that gherkins stink."), speak("Lovely day.")])
    async with harness("review", config={"skills.review.delay_seconds": 60}, model=model) as her:
        await her.hear("gherkins stink", "troll", id="7")
        await her.until(lambda: any(event.type == "held" for event in her.events), advancing=1)
        await her.host.retract("test:lobby", "7")
        await her.advance(90)
        assert her.spoken == ["Lovely day."]
