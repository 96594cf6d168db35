import time
from contextlib import asynccontextmanager

import anyio
import anyio.lowlevel
import attrs
import pytest

import bea
from bea.testing import harness, speak


@attrs.frozen
class LampSettings:
    colour: str = bea.setting("red", "Its colour.")


def lamp(log):
    class Lamp:
        Settings = LampSettings

        def __init__(self, settings, host):
            self.colour, self.host = settings.colour, host

        @bea.hookimpl
        @asynccontextmanager
        async def lifecycle(self):
            log.append(f"on {self.colour}")
            try:
                yield
            finally:
                await anyio.lowlevel.checkpoint()  # the exit is shielded, so it may await
                log.append("off")

        @bea.hookimpl
        async def perceive(self):
            while True:
                await self.host.clock.sleep(100)
                log.append("tick")

        @bea.hookimpl
        def prompt_rules(self):
            return f"The lamp is {self.colour}."

    return Lamp


async def test_a_skill_is_switched_and_reconfigured_while_she_runs():
    log = []
    async with harness(lamp(log)) as her:
        await her.configure({"skills.lamp.colour": "blue"})
        await her.advance(100)
        await her.hear("hi")
        assert "The lamp is blue." in her.model.last
        await her.configure({"skills.lamp.enabled": False})
        await her.advance(1000)
        await her.hear("hi")
        assert "lamp" not in her.model.last
    assert log == ["on red", "off", "on blue", "tick", "off"]


async def test_a_failing_skill_is_shown_restarted_with_backoff_and_told_once():
    starts = []

    class Flaky:
        def __init__(self, host):
            starts.append(host.clock.now())

        @bea.hookimpl
        async def perceive(self):
            if len(starts) < 5:
                raise ConnectionError("no route")

    async with harness(Flaky) as her:
        assert (her.status("flaky").state, her.status("flaky").error) == ("failed", "ConnectionError: no route")
        await her.advance(60)
        assert [at - starts[0] for at in starts] == [0, 1, 3, 7, 15]
        assert her.status("flaky").state == "running"
        assert len(await her.journal("notice")) == 1


@pytest.mark.parametrize("fault", ["raises", "stalls"])
async def test_one_skills_fault_costs_neither_the_turn_nor_another_skill(fault):
    class Bad:
        @bea.hookimpl
        async def briefing(self):
            await anyio.sleep_forever() if fault == "stalls" else 1 / 0

    class Good:
        @bea.hookimpl
        def briefing(self):
            return "All is well."

    async with harness(Bad, Good) as her:
        her.model.will(speak("Hello."))
        await her.hear("hi")
        await her.advance(5 * (fault == "stalls"))
        assert "All is well." in her.model.last
        assert (her.spoken, her.status("bad").state, her.status("good").state) == (["Hello."], "failed", "running")


async def test_a_misspelt_hook_is_an_error():
    class Typo:
        @bea.hookimpl
        def tool(self):
            return []

    async with harness(Typo) as her:
        assert "'tool'" in her.status("typo").error


async def test_the_prompt_keeps_its_order_when_a_skill_is_toggled():
    skills = {
        name: type(name, (), {"prompt_rules": bea.hookimpl(lambda self: f"rule {type(self).__name__}")})
        for name in "abc"
    }
    async with harness(skills) as her:
        for enabled in (False, True):
            await her.configure({"skills.a.enabled": enabled})
        await her.hear("hi")
        assert her.model.requests[-1].system.endswith("rule a\n\nrule b\n\nrule c")


async def test_a_skill_that_blocks_the_loop_is_named():
    class Hog:
        @bea.hookimpl
        def briefing(self):
            time.sleep(2.6)

    async with harness(Hog) as her:
        await her.hear("hi")
        notice = await her.until(lambda: next((event for event in her.events if event.type == "notice"), None))
        assert "The skill hog held everything up" in notice.text


async def test_skills_extend_each_other_through_their_own_hooks():
    class Hooks:
        @bea.hookspec
        def greet(self, name):
            """Greet someone."""

    class Base:
        hookspecs = Hooks

    class Extension:
        @bea.hookimpl(optionalhook=True)
        async def greet(self, name):
            return f"hello {name}"

    async with harness(Base, Extension) as her:
        assert await her.host_of("base").call("greet", name="ana") == {"extension": "hello ana"}
        assert await her.host.call("of_a_skill_that_is_not_installed") == {}


async def test_migrations_run_once_each_even_while_off_and_a_bad_one_fails_only_its_skill(tmp_path):
    def notes(*migrations):
        return {"notes": type("Notes", (), {"migrations": ["CREATE TABLE notes (a)", *migrations]})}

    async with harness(notes(), home=tmp_path, config={"skills.notes.enabled": False}):
        pass
    async with harness(notes("ALTER TABLE notes ADD b", "NONSENSE"), home=tmp_path) as her:
        assert "could not be set up" in her.status("notes").error
    async with harness(notes("ALTER TABLE notes ADD b"), home=tmp_path) as her:
        assert await her.host.storage.read(lambda db: list(db["notes"].columns_dict)) == ["a", "b"]
    async with harness(notes(), home=tmp_path) as her:
        assert "newer version" in her.status("notes").error
