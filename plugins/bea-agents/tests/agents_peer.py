"""A stand-in for a coding agent. Run as a program, it speaks Claude Code's stream and does as its prompt says."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

SLEEPER = [sys.executable, "-c", "import time; time.sleep(120)"]


class AgentPeer:
    def __init__(self, folder):
        self.program, self._log = folder / "agent", folder / "agent.log"
        self.program.write_text(f'#!/bin/sh\nAGENT_LOG="{self._log}" exec "{sys.executable}" -S "{__file__}" "$@"\n')
        self.program.chmod(0o755)
        self._log.touch()

    def config(self, **more):
        settings = {f"{name}.binary": str(self.program) for name in ("claude", "amp", "crush")} | more
        return {f"skills.agents.{key}": value for key, value in settings.items()}

    @property
    def runs(self):
        """Of each start: its prompt, arguments, folder, environment and pids."""
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]

    def living(self):
        import psutil

        alive = []
        for pid in (pid for run in self.runs for pid in run["pids"]):
            with contextlib.suppress(psutil.NoSuchProcess):
                alive += [pid] * (psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
        return alive


def emit(**event):
    print(json.dumps(event), flush=True)


def step(command):
    block = {"type": "tool_use", "name": "Bash", "input": {"command": command}}
    emit(type="assistant", message={"id": command, "content": [block], "usage": {"input_tokens": 100}})


def request(tool, **given):
    emit(type="control_request", request_id="1", request={"subtype": "can_use_tool", "tool_name": tool, "input": given})
    return json.loads(input())["response"]["response"]


def main():
    prompt = sys.stdin.read() if "--execute" in sys.argv else json.loads(input())["message"]["content"]
    deed, pids, answer = prompt.split()[0], [os.getpid()], f"Done: {prompt}"
    print("A notice that is no JSON.")
    emit(type="system", subtype="init", session_id=f"thread-{os.getpid()}")
    step("first")
    if deed == "stubborn":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if deed in ("hang", "stubborn"):
        pids += [subprocess.Popen(SLEEPER, start_new_session=apart).pid for apart in (False, True)]
    servers = [json.loads(Path(each[13:]).read_text()) for each in sys.argv if each.startswith("--mcp-config=")]
    run = {"prompt": prompt, "arguments": sys.argv[1:], "folder": str(Path.cwd()), "environment": dict(os.environ)}
    with Path(os.environ["AGENT_LOG"]).open("a") as log:
        log.write(json.dumps(run | {"pids": pids, "servers": servers}) + "\n")
    match deed:
        case "hang" | "stubborn":
            time.sleep(120)
        case "busy" | "build":
            for number in range(6000):
                step(f"step {number}")
                until = time.monotonic() + 0.1
                while deed == "build" and time.monotonic() < until:
                    pass
                time.sleep(max(0, until - time.monotonic()))
        case "crash":
            sys.exit("Not logged in.")
        case "lost":
            emit(type="result", is_error=True, errors=["No conversation found with session ID: thread-1"])
        case "permit":
            answer = f"It was {request('Bash', command=prompt)['behavior']}."
        case "question":
            asked = {"question": "Which colour?", "options": [{"label": "Red"}, {"label": "Blue"}]}
            reply = request("AskUserQuestion", questions=[asked])
            answer = reply.get("message") or str(reply["updatedInput"]["answers"])
        case "code":
            answer = "I wrote the loop.\n\n```python\nwhile True: pass\n```"
    step("last")
    emit(type="result", result=answer, total_cost_usd=0.25, usage={"input_tokens": 200, "output_tokens": 20})


if __name__ == "__main__":
    main()
