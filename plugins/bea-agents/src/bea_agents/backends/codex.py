"""The events of `codex exec --json`."""

import bea
from bea.llm import Usage
from bea_agents.backends.run import Run
from bea_agents.processes import Child


async def converse(run: Run, child: Child) -> str:
    await child.write(run.prompt, last=True)
    answer = ""
    while True:
        match await child.receive():
            case {"type": "thread.started", "thread_id": thread}:
                run.thread = thread
            case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                answer = text
            case {"type": "item.started", "item": {"command": step} | {"tool": step} | {"query": step}}:
                run.listener.step(step)
            case {"type": "item.completed", "item": {"type": "file_change", "changes": changes}}:
                run.listener.step("Edit " + ", ".join(change["path"] for change in changes))
            case {"type": "error", "message": message}:  # it tries again by itself
                run.listener.step(message)
            case {"type": "turn.failed", "error": {"message": message}}:
                raise bea.BeaError(message)
            case {"type": "turn.completed", "usage": usage}:
                run.count_totals(Usage(usage["input_tokens"], usage["output_tokens"], usage["cached_input_tokens"]))
                return answer
