"""Her ACP client, against an agent that is made with the protocol's own SDK."""

import sys
from pathlib import Path

import pytest

import bea
from bea.testing import harness
from bea_agents.channel import Channel
from bea_agents.records import Line, Records
from bea_agents.runner import Runner


async def test_a_thread_is_resumed_permission_is_the_owners_and_the_budget_stops_a_turn(tmp_path):
    program = tmp_path / "agent"
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{Path(__file__).with_name("acp_peer.py")}"\n')
    program.chmod(0o755)
    servers = {"notes": {"command": "notes", "env": {"A": "b"}}, "far": {"url": "http://127.0.0.1:1/mcp"}}
    config = {"skills.agents.gemini.binary": str(program), "skills.agents.mcp_servers": servers}
    async with harness("agents", config=config | {"budget.daily_usd": 1}) as her:
        host = her.host_of("agents")
        lines = Records(host, Line)
        await lines.add(Line(name="fix", creator="", backend="gemini-cli", mcp=list(servers)))

        async def say(prompt):
            (line,) = await lines.where()
            channel = Channel(host, host.settings, "test:den", line.name)
            return (await Runner(host, host.settings).run(line, prompt, "", channel)).text

        assert await say("one") == "Done in thread-1 with ['notes', 'far']: one"
        assert await say("permit") == "It was reject_once."
        her.approves = True
        assert await say("permit") == "It was allow_once."
        assert her.approvals[-1].question == 'The agent of "fix" asks to use Shell\n{\n "command": "make"\n}'
        with pytest.raises(bea.BudgetError):
            await say("spend")
