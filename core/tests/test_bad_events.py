"""One skill's bad event, hook or call costs no other skill anything."""

import contextlib
import sqlite3
import sys
from datetime import UTC, datetime
from functools import reduce

import anyio
import pytest

import bea
from bea._core.journal.schema import MIGRATIONS
from bea._core.skills.watchdog import find_culprit
from bea.testing import call, harness, run_bea, speak

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def notices(her):
    return [event.text for event in her.events if event.type == "notice"]


@pytest.mark.parametrize(
    ("fields", "cure"),
    [
        ({"ts": float("nan")}, "seconds since 1970"),
        ({"ts": NOON.timestamp() * 1000}, "divide it by 1000"),
        ({"ts": -1}, "seconds since 1970"),
        ({"ts": "noon"}, "a datetime"),
        ({"salience": float("nan")}, "from 0 to 1"),
        ({"kind": "shout"}, "one of chat"),
        ({"author": "ana"}, "bea.Author"),
        ({"trust": 7}, "Trust"),
        ({"data": {"when": NOON}}, "only text"),
        ({"data": reduce(lambda inner, _: {"a": inner}, range(3000), {})}, "levels deep"),
    ],
)
def test_a_perception_that_cannot_be_stored_is_refused_with_the_cure(fields, cure):
    with pytest.raises((ValueError, TypeError), match=cure):
        bea.Perception("hi", "test:lobby", **fields)


async def test_a_datetime_is_a_time_and_half_a_character_is_mended(her):
    her.host.notify("half \ud83d")
    assert (await her.hear("hi", ts=NOON)).ts == NOON.timestamp()
    assert notices(her) == ["half ?"]
    with pytest.raises(ValueError, match="seconds since 1970"):
        await her.host.record(bea.Event("test.odd", ts=float("nan")))


async def test_a_write_that_the_database_refuses_fails_alone(her):
    refuse = "CREATE TRIGGER picky AFTER INSERT ON events WHEN new.text = 'bad' BEGIN SELECT RAISE(ABORT, 'no'); END"
    await her.host.storage.write(lambda db: db.execute(refuse))
    acknowledged = []

    async def tell(text):
        with contextlib.suppress(bea.StorageError):
            await her.host.perceive(bea.Perception(text, "test:lobby"))
            acknowledged.append(text)

    async with anyio.create_task_group() as tasks:
        for text in ("one", "bad", "two"):
            tasks.start_soon(tell, text)
    assert acknowledged == [line.text for line in await her.journal("perception")] == ["one", "two"]


async def test_a_home_that_holds_unreadable_rows_opens(tmp_path):
    stored = [NOON.timestamp(), str(NOON), NOON.timestamp() * 1000, "noon", float("inf"), -5e20]
    with contextlib.closing(sqlite3.connect(tmp_path / "bea.db")) as db, db:
        db.executescript(MIGRATIONS[0])
        db.execute("CREATE TABLE migrations (owner TEXT PRIMARY KEY, version INTEGER NOT NULL)")
        db.execute("INSERT INTO migrations VALUES ('bea', 1)")
        data = '{"kind":"chat","trust":7,"priority":1.0,"reason":"named","pending":true}'
        insert = "INSERT INTO events VALUES (NULL, ?, 'perception', 'test:a', ?, 'public', 'test:b', 'b', 7, 0, '', NULL, 'hi', ?)"  # noqa: E501
        db.executemany(insert, [(ts, number, data) for number, ts in enumerate(stored)])
    async with harness(home=tmp_path) as her:
        assert [line.ts for line in await her.journal("perception")] == [NOON.timestamp()] * len(stored)
        assert (await her.journal("turn"))[0].data["settles"] == [1, 2, 3, 4, 5, 6]
    assert run_bea(tmp_path, "log").returncode == 0


async def test_a_skills_own_event_neither_settles_nor_opens_anything(tmp_path):
    async with harness(home=tmp_path) as her:
        await her.host.owner.pause()
        line = await her.hear("bea?", "ana")
        await her.host.record(bea.Event("shop.order", data={"settles": [line.seq], "pending": True}))
        assert await her.host.storage.read(lambda db: db.execute("SELECT * FROM pending").fetchall()) == [(line.seq,)]


def rolling(result):
    async def roll() -> str:
        """Roll."""
        return result

    return type("Dice", (), {"tools": bea.hookimpl(lambda self: [bea.tool(roll)])})


async def test_a_tool_name_stays_with_the_skill_that_had_it_first(tmp_path):
    async def rolled(her):
        her.model.will(call("roll"), speak("Done."))
        await her.hear("roll")
        return (await her.journal("call"))[-1].text

    async with harness({"old": rolling("old")}, home=tmp_path) as her:
        assert await rolled(her) == "old"
    async with harness({"new": rolling("new"), "old": rolling("old")}, home=tmp_path) as her:
        assert (await rolled(her), her.status("old").state) == ("old", "running")
        assert "roll of the skill new is left out" in (await her.journal("notice"))[0].text
        await her.configure({"skills.old.enabled": False})
        assert await rolled(her) == "new"


class Greetings:
    @bea.hookspec
    def greet(self, name: str): ...

    @bea.hookspec(firstresult=True)
    def pick(self): ...


class Greeter:
    hookspecs = Greetings

    @bea.hookimpl
    async def greet(self, name):
        if name == "slowly":
            await anyio.sleep_forever()
        return name.upper()

    @bea.hookimpl
    def pick(self):
        return "greeter"


@pytest.mark.parametrize(
    ("hook", "arguments", "cure"),
    [
        ("gret", {"name": "ana"}, "Did you mean `greet`"),
        ("greet", {"nmae": "ana"}, "needs the argument `name`"),
        ("greet", {"name": "ana", "loud": True}, "no argument `loud`"),
        ("greet", {"name": 5}, "must be str"),
        ("perceive", {}, "Only Bea calls"),
    ],
)
async def test_a_wrong_call_is_the_callers_fault(hook, arguments, cure):
    async with harness(Greeter) as her:
        with pytest.raises(TypeError, match=cure):
            await her.host.call(hook, **arguments)
        await her.settle()
        assert her.status("greeter").state == "running"


async def test_a_callers_hurry_fails_nobody():
    async with harness(Greeter, clock=bea.Clock()) as her:
        assert await her.host.call("greet", seconds=0.001, name="slowly") == {}
        await her.settle()
        assert her.status("greeter").state == "running"


async def test_pluggys_order_and_first_result_are_honoured():
    def skill(name, **options):
        hooks = {hook: bea.hookimpl(**options)(lambda self: f"rule {name}") for hook in ("prompt_rules", "pick")}
        return type(name, (), hooks)

    async with harness(Greeter, skill("a", trylast=True), skill("b"), skill("z", tryfirst=True)) as her:
        await her.hear("hi")
        assert her.model.requests[-1].system.endswith("rule z\n\nrule b\n\nrule a")
        assert await her.host.call("pick") == {"z": "rule z"}


@pytest.mark.parametrize(
    ("hook", "options", "shape", "named"),
    [
        ("briefing", {"wrapper": True}, "generator", "`wrapper=True`"),
        ("briefing", {"hookwrapper": True}, "generator", "`hookwrapper=True`"),
        ("perceive", {}, "plain", "`async def`"),
        ("perceive", {}, "async generator", "no `yield`"),
        ("perceive", None, "plain", "`@bea.hookimpl`"),
        ("lifecycle", {}, "async generator", "asynccontextmanager"),
        ("lifecycle", {}, "plain", "context manager"),
        ("observe", {}, "generator", "not `yield`"),
    ],
)
async def test_a_hook_that_would_be_misread_is_refused_by_name(hook, options, shape, named):
    def generator(self):
        yield

    async def async_generator(self):
        yield

    function = {"generator": generator, "async generator": async_generator, "plain": lambda self: None}[shape]
    method = function if options is None else bea.hookimpl(**options)(function)
    async with harness(type("Odd", (), {hook: method})) as her:
        assert her.status("odd").state == "failed"
        assert f"`{hook}`" in her.status("odd").error
        assert named in her.status("odd").error


async def test_a_lifecycle_may_be_sync():
    log = []

    class Lamp:
        @bea.hookimpl
        @contextlib.contextmanager
        def lifecycle(self):
            log.append("on")
            yield
            log.append("off")

    async with harness(Lamp):
        pass
    assert log == ["on", "off"]


def test_the_watchdog_tells_apart_the_skills_of_one_package():
    class Hog:
        def work(self):
            return find_culprit(sys._getframe(), {"first": Greetings, "hog": Hog, "last": Greeter})

    assert Hog().work()[0] == "hog"
