"""The sandbox, and the model check that uses it."""

from contextlib import asynccontextmanager

import pytest

import bea
from bea.llm import ModelError, Provider, Reply, ToolSpec
from bea.testing import ModelServer, ScriptedModel, call, harness, run_bea, send, speak, text_of


def line(sandbox, text="hello there"):
    return bea.Perception(text, "stdio:main", sandbox.host.owner.author)


async def test_a_public_and_a_private_line_that_wait_together_get_a_turn_each():
    model = ScriptedModel(speak("Hello all."), send("stdio:ana", "Hello you."))
    async with harness(model=model) as her, bea.open_sandbox(her.host) as sandbox:
        ana = bea.Author("stdio", "ana", "ana")
        await sandbox.hear(line(sandbox))
        await sandbox.hear(bea.Perception("my secret", "stdio:ana", ana, private=True, addressed=True))
        turn = await sandbox.take_turn()
        assert [said.conversation for said in turn.said] == ["stdio:main", "stdio:ana"]
        assert ["my secret" in text_of(request) for request in model.requests] == [False, True]


async def test_it_has_her_soul_and_leaves_only_its_cost():
    async with harness(model=ScriptedModel(speak("Hi."), usd=0.25)) as her:
        await her.host.owner.save_prompt("soul", "You are a lighthouse keeper.")
        before = len(await her.journal())
        async with bea.open_sandbox(her.host) as sandbox:
            await sandbox.hear(line(sandbox))
            turn = await sandbox.take_turn()
        await her.settle()
        assert [(said.conversation, said.text) for said in turn.said] == [("stdio:main", "Hi.")]
        assert "lighthouse keeper" in her.model.last
        assert not sandbox.host.home.exists()
        assert (her.spoken, her.sent) == ([], [])
        assert [event.type for event in (await her.journal())[before:]] == ["cost"]
        assert [(row.role, row.usd) for row in await her.host.owner.spend()] == [("sandbox", 0.25)]


async def test_a_skill_lends_its_rules_and_tools_and_does_nothing():
    done = []

    class Door:
        @bea.hookimpl
        @asynccontextmanager
        async def lifecycle(self):
            done.append("connected")
            yield

        @bea.hookimpl
        def prompt_rules(self):
            return "Mind the door."

        @bea.hookimpl
        def tools(self):
            return [bea.tool(self.unlock)]

        async def unlock(self):
            """Unlock the door."""
            done.append("unlocked")

    async with harness(Door, model=ScriptedModel(call("unlock"), speak("Open."))) as her:
        async with bea.open_sandbox(her.host, result=lambda tool: f"{tool} went well") as sandbox:
            await sandbox.hear(line(sandbox))
            await sandbox.take_turn()
        assert "Mind the door." in her.model.last
        assert "unlock went well" in her.model.last
        assert done == ["connected"]  # by the real Bea


async def test_a_safe_skills_tool_runs_unless_it_needs_approval():
    done = []

    class Safe:
        sandbox_safe = True

        @bea.hookimpl
        def tools(self):
            return [
                bea.tool(lambda: done.append("free"), name="free"),
                bea.tool(lambda: done.append("costly"), name="costly", approval=True),
            ]

    model = ScriptedModel([call("free"), call("costly")], otherwise=speak("Well."))
    async with harness(Safe, model=model, config={"trust.waive_approval": ["costly"]}) as her:
        her.approves = True
        async with bea.open_sandbox(her.host) as sandbox:
            await sandbox.hear(line(sandbox))
            await sandbox.take_turn()
        assert (done, her.approvals) == (["free"], [])
        with pytest.raises(bea.ConfigError, match="is a tool free already"):
            async with bea.open_sandbox(her.host, stand_ins=[ToolSpec("free", "Again.", {})]):
                pass


async def test_sandboxes_share_one_model_and_a_given_turn_does_not_ask_it():
    opened, model = [], ScriptedModel(otherwise=speak("Yes."))

    class Big:
        @bea.hookimpl
        def models(self):
            return [Provider("big", lambda name: opened.append(name) or model)]

    async with harness(Big) as her:
        for _ in range(2):
            async with bea.open_sandbox(her.host, {"models.mind": ["big:one"]}) as sandbox:
                await sandbox.hear(line(sandbox))
                await sandbox.give_turn("Otters hold hands.")
                await sandbox.hear(line(sandbox, "really?"))
                await sandbox.take_turn()
    first, second = model.requests
    assert opened == ["one"]
    assert (first.system, first.tools) == (second.system, second.tools)
    assert "Otters hold hands." in text_of(second)


async def test_a_spent_budget_stops_it():
    async with harness(model=ScriptedModel(speak("Hi."), usd=2.0), config={"budget.daily_usd": 1}) as her:
        assert (await her.host.owner.check())[0].level == "ok"
        assert "budget is spent" in (await her.host.owner.check())[0].text


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Reply(), "empty"),
        (call("stay_silent"), "silen"),
        (call("fly"), "it called fly"),
        (speak("Hello! I have just set you up. What is your name?"), "only echoes"),
        (speak("What is your name?"), "only echoes"),
        (ModelError("key", "No credit."), "No credit."),
    ],
)
async def test_the_check_says_why_a_model_cannot_take_a_turn(answer, cause):
    async with harness(model=ScriptedModel(otherwise=answer), clock=bea.Clock()) as her:
        (finding,) = await her.host.owner.check()
    assert finding.level == "fault"
    assert cause in finding.text


def test_the_doctor_takes_a_real_turn(tmp_path):
    with ModelServer(lambda body: speak("I am Bea.")) as server:
        server.configure(tmp_path)
        done = run_bea(tmp_path, "doctor")
    assert done.returncode == 0, done.stderr
    assert 'She said "I am Bea."' in done.stdout
    assert "You are Bea" in server.requests[-1]["messages"][0]["content"]
