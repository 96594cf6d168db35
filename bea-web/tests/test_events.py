import json
from contextlib import aclosing

import anyio
import pytest

import bea
from bea_web.live import feed

pytestmark = pytest.mark.anyio


async def chatter(her, *texts):
    lines = [bea.Perception(text, "test:lobby", bea.Author("test", "1", "Ängel"), salience=0) for text in texts]
    return await her.host.perceive(*lines)


async def heard(events, last):
    texts = []
    async for event in events:
        texts += [event["message"]] * (event["type"] == "perception")
        if event["message"] == last:
            return texts, event["id"]
    raise AssertionError("The stream ended.")


async def test_a_stream_resumes_after_a_drop_with_nothing_lost_or_repeated(web):
    await chatter(web.her, "before")
    async with web.events("/events/stream") as events:
        await chatter(web.her, "one")
        texts, last = await heard(events, "one")
    assert texts == ["one"]
    missed = [f"missed {n}" for n in range(1200)]
    await chatter(web.her, *missed)
    async with web.events("/events/stream", **{"Last-Event-ID": str(last)}) as events:
        await chatter(web.her, "live")
        assert (await heard(events, "live"))[0] == [*missed, "live"]
    await web.her.until(lambda: not web.her.skill("dashboard")._runtime.feed.watchers)


async def test_a_stalled_watcher_holds_nobody_up_and_catches_up_from_the_journal(serving, monkeypatch):
    monkeypatch.setattr(feed, "_KEPT_BATCHES", 2)
    async with serving() as web, web.socket("/events/socket") as quick:
        (first,) = await chatter(web.her, "first")
        async with aclosing(web.her.skill("dashboard")._runtime.feed.follow(first.seq - 1)) as stalled:
            seen = [event.text for event in (await anext(stalled)).events]
            for text in "abcdef":
                await chatter(web.her, text)
                while text not in [event["message"] for event in json.loads(await quick.recv())]:
                    await anyio.lowlevel.checkpoint()
            while "f" not in seen:
                seen += [event.text for event in (await anext(stalled)).events if event.type == "perception"]
    assert seen == ["first", *"abcdef"]


async def test_a_passing_event_that_is_not_json_does_not_end_the_stream(web):
    async with web.socket("/events/socket") as events:
        await web.her.until(lambda: web.her.skill("dashboard")._runtime.feed.watchers)
        for event in (
            bea.Event("voice.level"),
            bea.Event("a.odd", "\ud800", data={"x": object()}),
            bea.Event("a.fine"),
        ):
            web.her.host.publish(event)
        assert [event["type"] for event in json.loads(await events.recv())][-2:] == ["a.odd", "a.fine"]


async def test_events_are_filtered_searched_and_paged(web):
    await chatter(web.her, "Crème brûlée", "100% [sure]?", "other")

    async def found(query):
        return [event["message"] for event in await web.read(f"/events?types=perception&{query}")]

    assert await found("q=CRÈME") == ["Crème brûlée"]
    assert await found("q=[sure]?") == await found("q=?") == ["100% [sure]?"]
    assert len(await found("q=ängel")) == 3
    assert await found("conversation=test:elsewhere") == []
    (last,) = await web.read("/events?types=perception&limit=1")
    assert (last["category"], last["source"], last["author"]["name"]) == ("input", "test", "Ängel")
    assert await found(f"limit=1&before={last['id']}") == ["100% [sure]?"]
