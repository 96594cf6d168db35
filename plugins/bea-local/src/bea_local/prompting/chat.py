"""Chat messages that any model's template takes: system text, then user and assistant by turns."""

import json
import re
from collections.abc import Iterable, Mapping

from bea.llm import ToolCall, ToolSpec
from bea_local.prompting.calls import show_call

Turn = tuple[str, str]
"""A role, and its text."""

# llama.cpp reads a template's own tokens wherever they stand, so a guest could open a system message.
_TEMPLATE_TOKEN = re.compile(r"<(?=[|｜/A-Za-z])|\[(?=/?(?:INST|SYSTEM_PROMPT|TOOL_|AVAILABLE_TOOLS|gMASK))")


def chat(system: str, turns: Iterable[Turn]) -> list[dict[str, str]]:
    """It starts and ends with the user, as the strictest templates demand."""
    messages = [{"role": "system", "content": system}, {"role": "user", "content": ""}]
    for role, text in turns:
        if text and role == messages[-1]["role"]:
            messages[-1]["content"] = f"{messages[-1]['content']}\n{text}".lstrip()
        elif text:
            messages.append({"role": role, "content": text})
    if messages[-1]["role"] != "user":
        messages.append({"role": "user", "content": ""})
    return [message | {"content": _harmless(message["content"]) or "…"} for message in messages]


def replay(call: ToolCall, tools: Mapping[str, ToolSpec]) -> str:
    """Her past call, as she would write it now. Its tool may since have been switched off."""
    arguments = json.loads(call.arguments)
    gone = ToolSpec(call.name, "", {"properties": dict.fromkeys(arguments, True)})
    return show_call(tools.get(call.name, gone), arguments)


def _harmless(text: str) -> str:
    return _TEMPLATE_TOKEN.sub(r"\g<0> ", text).encode(errors="replace").decode()
