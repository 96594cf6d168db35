"""Claude Code's stream of JSON, which Amp writes too."""

from typing import Any

import attrs

import bea
from bea.llm import Usage
from bea_agents.backends.run import Run
from bea_agents.processes import Child

_TELLING_KEYS = ("command", "cmd", "file_path", "path", "pattern", "url", "description")


async def converse(run: Run, child: Child) -> str:
    """Its input stays open, for the answers to its requests."""
    await child.send({"type": "user", "message": {"role": "user", "content": run.prompt}})
    return await _follow(run, child)


async def converse_one_way(run: Run, child: Child) -> str:
    await child.write(run.prompt, last=True)
    return await _follow(run, child)


async def _follow(run: Run, child: Child) -> str:
    usages: dict[object, dict[str, int]] = {}  # a message comes again with each of its blocks
    while True:
        match event := await child.receive():
            case {"type": "system", "subtype": "init", "session_id": thread}:
                run.thread = thread
            case {"type": "system", "subtype": "api_retry"}:
                run.listener.step(f"Its model is not answering ({event.get('error')}). Trying again.")
            case {"type": "assistant", "message": message}:
                usages[message.get("id", len(usages))] = message.get("usage") or {}
                run.usage = _sum(*usages.values())
                run.report_usage()
                for block in message["content"]:
                    if block["type"] == "tool_use":
                        subject = next(filter(None, map(block["input"].get, _TELLING_KEYS)), "")
                        run.listener.step(f"{block['name']} {subject}")
            case {"type": "control_request", "request_id": id, "request": request}:
                reply = await _reply(run, request)
                await child.send({"type": "control_response", "response": {"request_id": id, **reply}})
            case {"type": "result"}:
                if "total_cost_usd" in event:
                    _count(run, event)
                if event.get("is_error"):
                    reason = str(event.get("result") or event.get("error") or " ".join(event.get("errors", ())))
                    if reason.startswith("No conversation found"):  # it deletes old ones by itself
                        reason = "It no longer has this line's thread. Use `new` for a fresh one."
                    raise bea.BeaError(reason or event["subtype"])
                return str(event.get("result", ""))


def _count(run: Run, result: dict[str, Any]) -> None:
    """The tokens are this turn's, but the cost is that of the whole thread."""
    if result["total_cost_usd"]:
        run.count_totals(Usage(usd=result["total_cost_usd"]))
        run.usage = attrs.evolve(_sum(result["usage"]), usd=run.usage.usd)


def _sum(*usages: dict[str, int]) -> Usage:
    keys = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    fresh, output, cached, written = (sum(usage.get(key) or 0 for usage in usages) for key in keys)
    return Usage(fresh + cached + written, output, cached, written)


async def _reply(run: Run, request: dict[str, Any]) -> dict[str, Any]:
    if request["subtype"] != "can_use_tool":
        return {"subtype": "error", "error": "This host does not do that."}
    given = request["input"]
    if request["tool_name"] == "AskUserQuestion":
        answers = {each["question"]: await _ask(run, each) for each in given["questions"]}
        is_allowed = all(answers.values())
        given = given | {"answers": answers}
        refusal = "Nobody answered. Decide for yourself, and say what you chose."
    else:
        is_allowed = await run.permit(request["tool_name"], given)
        refusal = "Permission was not given."
    decision = {"behavior": "allow", "updatedInput": given} if is_allowed else {"behavior": "deny", "message": refusal}
    return {"subtype": "success", "response": decision}


async def _ask(run: Run, question: dict[str, Any]) -> str | None:
    notes = (f"{option['label']}: {option.get('description', '')}" for option in question["options"])
    labels = [option["label"] for option in question["options"]]
    return await run.listener.choose("\n".join([question["question"], *notes]), labels)
