"""The client's side of the Agent Client Protocol, version 1, for one turn.

The agent-client-protocol package would run each update in a task of its own and only log what that raises, so the
budget could not stop a turn. It also bounds neither those tasks nor a line. The tests use it as the agent.
"""

import itertools
from typing import Any

import attrs

import bea
from bea.llm import Usage
from bea_agents.backends.run import Run
from bea_agents.processes import Child

_METHOD_NOT_FOUND = -32601
Json = dict[str, Any]


async def converse(run: Run, child: Child) -> str:
    return await _Client(run, child).turn()


class _Client:
    """Makes the calls of one turn, and answers the agent's requests while it waits for each."""

    def __init__(self, run: Run, child: Child) -> None:
        self._run = run
        self._child = child
        self._ids = itertools.count(1)
        self._answer: list[str] = []
        self._is_prompted = False  # before that, the updates are the thread's past

    async def turn(self) -> str:
        run = self._run
        await self._call("initialize", protocolVersion=1, clientCapabilities={})
        place = {"cwd": str(run.folder), "mcpServers": [_server(*each) for each in run.servers.items()]}
        if run.thread:
            session = await self._call("session/load", sessionId=run.thread, **place)
        else:
            session = await self._call("session/new", **place)
        thread = run.thread or session["sessionId"]
        if run.model and any(option["id"] == "model" for option in session.get("configOptions") or ()):
            await self._call("session/set_config_option", sessionId=thread, configId="model", value=run.model)
        run.thread = thread
        self._is_prompted = True
        ending = await self._call("session/prompt", sessionId=thread, prompt=[{"type": "text", "text": run.prompt}])
        self._count(ending)
        cut_short = "" if ending["stopReason"] == "end_turn" else f"\n\n(It stopped early: {ending['stopReason']}.)"
        return "".join(self._answer) + cut_short

    async def _call(self, method: str, **params: Any) -> Json:
        id = next(self._ids)
        await self._send(id=id, method=method, params=params)
        while True:
            message = await self._child.receive()
            match message:
                case {"method": "session/update", "params": {"update": update}} if self._is_prompted:
                    self._notice(update)
                case {"method": "session/request_permission", "id": asked, "params": request}:
                    await self._send(id=asked, result={"outcome": await self._decide(request)})
                case {"method": _, "id": asked}:
                    await self._send(id=asked, error={"code": _METHOD_NOT_FOUND, "message": "Method not found"})
                case {"error": error} if message.get("id") == id:
                    raise bea.BeaError(f"{error['message']} {error.get('data') or ''}".strip())
                case {"result": result} if message.get("id") == id:
                    return result or {}

    async def _send(self, **message: Any) -> None:
        await self._child.send({"jsonrpc": "2.0", **message})

    def _notice(self, update: Json) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": text}}:
                self._answer.append(text)
            case {"sessionUpdate": "tool_call", "title": title}:
                self._answer.clear()  # that was a remark on the way
                self._run.listener.step(title)
            case {"sessionUpdate": "usage_update", "cost": {"amount": usd, "currency": "USD"}} if usd:  # of the thread
                self._run.count_totals(Usage(usd=usd))
                self._run.report_usage()

    async def _decide(self, request: Json) -> Json:
        call, run = request["toolCall"], self._run
        shown = [each.get("content", {}).get("text", each) for each in call.get("content") or ()]
        details = call.get("rawInput") or shown or call.get("locations") or {}
        is_allowed = run.permissions != "plan" and await run.permit(call.get("title") or "A tool", details)
        self._answer.clear()
        for option in request["options"]:
            if option["kind"] == ("allow_once" if is_allowed else "reject_once"):
                return {"outcome": "selected", "optionId": option["optionId"]}
        return {"outcome": "cancelled"}

    def _count(self, ending: Json) -> None:
        """Gemini has a place of its own for tokens."""
        match ending:
            case {"usage": {"inputTokens": read, "outputTokens": written}} | {
                "_meta": {"quota": {"token_count": {"input_tokens": read, "output_tokens": written}}}
            }:
                self._run.usage = attrs.evolve(self._run.usage, input_tokens=read, output_tokens=written)


def _server(name: str, entry: Json) -> Json:
    def pairs(key: str) -> list[Json]:
        return [{"name": name, "value": value} for name, value in entry.get(key, {}).items()]

    if "url" in entry:
        return {"name": name, "type": entry.get("type", "http"), "url": entry["url"], "headers": pairs("headers")}
    return {"name": name, "command": entry["command"], "args": entry.get("args", []), "env": pairs("env")}
