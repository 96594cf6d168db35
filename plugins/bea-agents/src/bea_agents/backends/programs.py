"""How each backend is started. No prompt is ever among the arguments."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

import attrs

import bea
from bea_agents.backends import acp, claude, codex, plain
from bea_agents.backends.run import Run
from bea_agents.processes import Child
from bea_agents.settings import AgentsSettings, Program

HOSTED = {"anthropic-api": "claude", "openai-compat": "openai_compat", "gemini-api": "google"}
"""Backends that are one of Bea's own providers. They talk, and have no tools."""


@attrs.frozen
class Backend:
    """How to start one agent's program and talk to it.

    Attributes:
    section: of the settings.
    models: the names that it takes, or with `lists_models` the arguments that print them.
    is_unchecked: it runs every tool without asking, so it needs `yolo`.
    """

    section: str
    arguments: Callable[[Run], Iterator[str]]
    converse: Callable[[Run, Child], Awaitable[str]]
    variables: Callable[[Run], dict[str, str]] = lambda run: {}
    models: tuple[str, ...] = ()
    lists_models: bool = False
    takes_effort: bool = False
    takes_servers: bool = False
    is_unchecked: bool = False

    def program(self, settings: AgentsSettings) -> Program:
        program: Program = getattr(settings, self.section)
        return program

    def locate(self, settings: AgentsSettings) -> str:
        """Raises BeaError if it is missing or not allowed."""
        program, key = self.program(settings), f"skills.agents.{self.section}"
        if self.is_unchecked and not getattr(program, "yolo", False):
            raise bea.BeaError(f"{self.section} runs every command without asking. To accept that, set {key}.yolo.")
        if unset := re.search(r"\$\{(?:env:)?(\w+)\}", " ".join(program.env.values())):
            raise bea.BeaError(f"{key}.env needs the variable {unset[1]}. Set it, or put it in Bea's .env.")
        path = shutil.which(Path(program.binary).expanduser())
        if not path:
            raise bea.BeaError(f"The program {program.binary} was not found. Install it, or set {key}.binary.")
        return str(Path(path).absolute())

    def command(self, run: Run) -> list[str]:
        if self.is_unchecked and run.permissions == "plan":
            raise bea.BeaError(f"{self.section} cannot be held to planning. Choose other permissions.")
        return [self.locate(run.settings), *self.arguments(run)]


def _flag(name: str, value: str) -> list[str]:
    return [f"{name}={value}"] if value else []


def _extra(program: Program) -> list[str]:
    try:
        return shlex.split(program.extra_args.replace("\\", "\\\\") if os.name == "nt" else program.extra_args)
    except ValueError as error:
        raise bea.BeaError(f"The extra_args of {program.binary} cannot be read: {error}.") from None


def _claude(run: Run) -> Iterator[str]:
    own = run.settings.claude
    yield from ("--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json")
    yield from ("--permission-prompt-tool=stdio", f"--permission-mode={run.permissions}", "--strict-mcp-config")
    yield from _flag("--resume", run.thread) + _flag("--model", run.model)
    yield from _flag("--effort", "low" if run.effort == "minimal" else run.effort)
    yield from (f"--add-dir={Path(folder).expanduser()}" for folder in run.settings.project_dirs)
    if run.servers:
        typed = {name: {"type": "http" if "url" in each else "stdio"} | each for name, each in run.servers.items()}
        yield f"--mcp-config={run.file('mcp.json', json.dumps({'mcpServers': typed}))}"
    if run.is_call:
        yield from _flag("--tools", ",".join(re.findall(r"\w+", own.call_tools)))
    if run.is_job:
        yield from _flag("--allowedTools", "" if own.job_allowed_tools == "default" else own.job_allowed_tools)
        yield from _flag("--disallowedTools", own.job_denied_tools)
    yield from _extra(own)


def _codex(run: Run) -> Iterator[str]:
    sandboxes = {"default": run.settings.codex.sandbox, "plan": "read-only", "bypassPermissions": "danger-full-access"}
    yield from ("exec", "--json", "--skip-git-repo-check")
    yield f"--sandbox={sandboxes.get(run.permissions, 'workspace-write')}"
    yield from _flag("--model", run.model)
    yield from _flag("--config=model_reasoning_effort", "xhigh" if run.effort == "max" else run.effort)
    yield from _extra(run.settings.codex)
    if run.thread:
        yield from ("resume", run.thread)
    yield "-"


def _aider(run: Run) -> Iterator[str]:
    # Without the space, a message that starts with ! or / would be a command to aider, and could run a shell.
    yield f"--message-file={run.file('message.txt', ' ' + run.prompt)}"
    yield from (f"--chat-history-file={run.state / 'aider.md'}", f"--input-history-file={run.scratch / 'input'}")
    yield from ("--yes-always", "--no-suggest-shell-commands", "--no-detect-urls", "--no-auto-commits")
    yield from ("--no-pretty", "--no-stream", "--no-fancy-input", "--no-check-update", "--no-show-release-notes")
    yield from ("--no-analytics", "--no-show-model-warnings", "--no-gitignore", "--restore-chat-history")
    if run.permissions in ("default", "plan"):
        yield from ("--chat-mode=ask", "--dry-run")
    yield from _flag("--model", run.model) + _flag("--reasoning-effort", run.effort) + _extra(run.settings.aider)


def _gemini(run: Run) -> Iterator[str]:
    modes = {"acceptEdits": "auto_edit", "auto": "auto_edit", "bypassPermissions": "yolo"}
    yield from ("--acp", "--skip-trust", f"--approval-mode={modes.get(run.permissions, run.permissions)}")
    yield from (f"--include-directories={Path(folder).expanduser()}" for folder in run.settings.project_dirs)
    yield from _flag("--model", run.model) + _extra(run.settings.gemini)


def _opencode(run: Run) -> Iterator[str]:
    yield from ("acp", *_extra(run.settings.opencode))


def _opencode_rules(run: Run) -> dict[str, str]:
    """Left alone, it would ask about next to nothing."""
    free = ["glob", "grep", "list", "todowrite"]
    if run.permissions in ("acceptEdits", "auto"):
        free.append("edit")
    rules = {"*": "allow" if run.permissions == "bypassPermissions" else "ask"} | dict.fromkeys(free, "allow")
    reading = {"*": "allow", "*.env": rules["*"], "*.env.*": rules["*"]}
    return {"OPENCODE_PERMISSION": json.dumps(rules | {"read": reading, "question": "deny"})}


def _crush(run: Run) -> Iterator[str]:
    yield from ("run", "--quiet", f"--data-dir={run.state / 'crush'}")
    if run.thread:
        yield "--continue"
    yield from _flag("--model", run.model) + _extra(run.settings.crush)


def _amp(run: Run) -> Iterator[str]:
    thread = run.thread or ("" if run.is_job else run.settings.amp.thread)
    yield from ("threads", "continue", thread) if thread else ("--visibility=private", "--no-archive-after-execute")
    yield from ("--execute", "--stream-json", "--no-ide", *_flag("--mode", run.model))
    if run.servers:
        yield f"--mcp-config={run.file('mcp.json', json.dumps(run.servers))}"
    yield from _extra(run.settings.amp)


PROGRAMS = {
    "claude-code": Backend(
        "claude", _claude, claude.converse, models=("haiku", "sonnet", "opus"), takes_effort=True, takes_servers=True
    ),
    "codex": Backend("codex", _codex, codex.converse, takes_effort=True),
    "aider-cli": Backend("aider", _aider, plain.converse_with_aider, takes_effort=True),
    "gemini-cli": Backend(
        "gemini", _gemini, acp.converse, models=("auto", "pro", "flash", "flash-lite"), takes_servers=True
    ),
    "opencode-cli": Backend(
        "opencode", _opencode, acp.converse, _opencode_rules, ("models",), lists_models=True, takes_servers=True
    ),
    "crush-cli": Backend(
        "crush", _crush, plain.converse_with_crush, models=("models",), lists_models=True, is_unchecked=True
    ),
    "amp-cli": Backend(
        "amp",
        _amp,
        claude.converse_one_way,
        models=("low", "medium", "high", "ultra"),
        takes_servers=True,
        is_unchecked=True,
    ),
}
