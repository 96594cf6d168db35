"""What skills share: typed events, services, and the small helpers."""

import dataclasses
import json
import os
import stat
from datetime import date, datetime
from typing import Protocol, runtime_checkable

import anyio
import pytest

import bea
from bea.testing import call, harness, speak


@runtime_checkable
class Kettle(Protocol):
    def boil(self) -> str: ...


def kettle_skill(name, sound):
    class Pot:
        def boil(self):
            return sound

    class Skill:
        @bea.hookimpl
        def kettle_service(self):
            return Pot()

    Skill.__name__ = name
    return Skill


class Toaster:
    @bea.hookimpl
    async def toaster_service(self):
        return self


async def test_a_service_is_found_by_its_protocol_whichever_skill_offers_it():
    async with harness(Toaster, kettle_skill("Copper", "whistle"), kettle_skill("Steel", "click")) as her:
        assert (await her.host.find(Kettle)).boil() == "whistle"
        await her.configure({"skills.copper.enabled": False})
        assert (await her.host.find(Kettle)).boil() == "click"
        await her.configure({"skills.steel.enabled": False})
        assert await her.host.find(Kettle) is None


async def test_a_service_that_raises_fails_its_own_skill_and_the_next_is_found():
    class Broken:
        @bea.hookimpl
        def kettle_service(self):
            raise bea.ConfigError("No water.")

    async with harness(Broken, kettle_skill("Steel", "click")) as her:
        assert (await her.host.find(Kettle)).boil() == "click"
        await her.settle()
        assert her.status("broken").error == "No water."


async def test_the_properties_of_a_turns_events():
    async with harness() as her:
        her.model.will(call("nonsense", size=2), speak("Oops.", "sad"))
        await her.hear("hello")
        line, failed, speech, turn = await her.host.journal.read(types=["perception", "call", "speech", "turn"])
    assert (line.kind, line.trust, line.is_addressed, line.is_live) == ("chat", bea.Trust.OWNER, True, True)
    assert (failed.call.name, failed.call.arguments, failed.is_failed_call) == ("nonsense", {"size": 2}, True)
    assert (speech.mood, speech.call.name, speech.is_failed_call) == ("sad", "speak", False)
    assert (turn.outcome, turn.settles) == ("answered", [line.seq])


def test_no_key_of_a_skills_own_event_is_read_as_the_cores():
    data = {"settles": "all", "priority": 1.0, "pending": True, "call": 5, "trust": "high", "name": "x"}
    event = bea.Event("bank.transfer", data=data)
    assert (event.settles, event.is_addressed, event.is_pending) == ((), False, False)
    assert (event.call.name, event.trust, event.skill) == ("", bea.Trust.GUEST, "")


def test_backoff_doubles_up_to_its_limit_however_long_it_goes_on():
    assert [bea.backoff(doublings, first=2, longest=10) for doublings in (0, 1, 2, 3, 10**6)] == [2, 4, 8, 10, 10]


@pytest.mark.parametrize("text", ["BEA", "Béa", "Ｂｅａ", "b\u200bea", "𝐁𝐞𝐚"])
def test_fold_leaves_only_the_letters(text):
    assert bea.fold(text) == "bea"


def test_fold_keeps_the_marks_that_make_another_letter():
    assert bea.fold("ｶﾞラス 한글") == "ガラス 한글"


def test_a_write_that_breaks_off_leaves_the_old_file(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("old")

    def break_off():
        with bea.writing_whole(path) as draft:
            draft.write_text("ne")
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        break_off()
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("notes.txt", "old")]
    with bea.writing_whole(path) as draft:
        draft.write_text("new")
    assert path.read_text() == "new"
    assert os.name == "nt" or stat.S_IMODE(path.stat().st_mode) == 0o600


async def test_the_first_answer_to_an_approval_stands():
    approvals, approval = bea.OpenApprovals(), bea.Approval("launch()")
    with approvals.open(approval) as asked:
        assert approvals.waiting == [approval]
        assert approvals.answer(approval.id, False)
        assert not approvals.answer(approval.id, True)
        assert approvals.waiting == []
        assert await asked.wait() is False
    assert not approvals.answer(approval.id, True)


async def test_a_skills_prompt_file(tmp_path):
    path = anyio.Path(tmp_path / "rules.md")
    async with harness() as her:

        async def read():
            return await her.host.read_prompt(tmp_path / "rules.md", default="built in")

        assert await read() == "built in"
        await path.write_bytes(b"\xef\xbb\xbfBe kind.\r\nBe brief.\r\n")
        assert await read() == "Be kind.\nBe brief."
        await path.write_bytes("Be kind.".encode("utf-16"))
        with pytest.raises(bea.ConfigError, match="not UTF-8"):
            await read()


async def test_settle_fails_when_she_never_comes_to_rest(monkeypatch):
    async def spin():
        while True:
            await anyio.lowlevel.checkpoint()

    async with harness() as her, anyio.create_task_group() as tasks:
        monkeypatch.setattr("bea.testing._harness._SETTLE_SECONDS", 0.05)
        tasks.start_soon(spin)
        with pytest.raises(AssertionError, match="did not settle"):
            await her.settle()
        tasks.cancel_scope.cancel()


@pytest.mark.parametrize(
    ("pronouns", "expected"),
    [
        ("she/her", "She has her tea; ask her."),
        ("He / Him / His", "He has his tea; ask him."),
        ("it/its", "It has its tea; ask it."),
        ("they/them", "McBea has their tea; ask them."),
        ("xe/xem", "McBea has McBea's tea; ask McBea."),
        ("", "McBea has McBea's tea; ask McBea."),
    ],
)
async def test_a_message_about_her_takes_her_pronouns_or_else_her_name(pronouns, expected):
    async with harness(config={"persona.name": "McBea", "persona.pronouns": pronouns}) as her:
        persona = her.host.config.persona
    assert f"{persona.capital_subject} has {persona.possessive} tea; ask {persona.object}." == expected


@dataclasses.dataclass
class Guest:
    name: str
    born: date | None = None


async def test_a_tool_takes_and_returns_dates_and_dataclasses():
    class Party:
        @bea.hookimpl
        def tools(self):
            return [bea.tool(self.invite)]

        async def invite(self, guest: Guest, at: datetime) -> dict:
            """Invite someone."""
            return {"guest": guest, "weekday": f"{at:%A}"}

    async with harness(Party) as her:
        her.model.will(call("invite", guest={"name": "Ana"}, at="Friday"))
        her.model.will(call("invite", guest={"name": "Ana", "born": "1990-05-17"}, at="2026-12-25T18:30"))
        await her.hear("Invite Ana")
        refused, done, _ = await her.journal("call")
        parameters = her.model.requests[0].tools[-1].parameters["properties"]
    assert parameters["guest"]["required"] == ["name"]
    assert parameters["guest"]["properties"]["born"] == {"type": "string", "format": "date"}
    assert refused.text == 'ERROR: at must be a date and time such as "2026-12-25T18:30".'
    assert json.loads(done.text) == {"guest": {"name": "Ana", "born": "1990-05-17"}, "weekday": "Friday"}
