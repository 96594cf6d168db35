"""Prompts for a model that can take in the whole request at once."""

from collections.abc import Iterator
from typing import Any

import bea
from bea.llm import Request, ToolSpec
from bea_local.prompting.calls import signature
from bea_local.prompting.chat import Turn, chat, replay
from bea_local.prompting.grammar import grammar, narrowed

_HOW = 'Reply only with calls, one to a line, such as speak(happy, "Hello!"). You have these:'
_MOST_CALLS = 6


def acting(request: Request) -> dict[str, Any]:
    system = "\n".join([request.system, "", _HOW, *map(signature, request.tools)])
    return {
        "messages": chat(system, [*_turns(request), ("user", request.briefing)]),
        "grammar": grammar(list(_usable(request)), most_calls=_MOST_CALLS),
        "max_tokens": request.max_tokens,
        "temperature": 0.7,
    }


def plain_text(request: Request) -> dict[str, Any]:
    """For a request without tools, such as a recap. The task comes last, or a small model just chats on."""
    task = ("user", f"\n{request.system}\n{request.briefing}".rstrip())
    return {
        "messages": chat("You are a careful writer.", [*_turns(request), task]),
        "max_tokens": request.max_tokens,
        "temperature": 0.2,
        "dry_multiplier": 0.8,
        "dry_allowed_length": 8,
    }


def _usable(request: Request) -> Iterator[ToolSpec]:
    written = [conversation for conversation, tool in request.answer_by.items() if tool == "send_message"]
    for tool in request.tools:
        if tool.name in ("send_message", "react"):
            if written:
                yield narrowed(tool, written)
        elif tool.name != "speak" or not written or "speak" in request.answer_by.values():
            yield tool


def _turns(request: Request) -> Iterator[Turn]:
    tools = {tool.name: tool for tool in request.tools}
    names: dict[str, str] = {}
    for message in request.messages:
        names |= {call.id: call.name for call in message.calls}
        if message.role == "tool":
            if message.text not in ("said", "sent"):
                yield "user", f"[RESULT of {names.get(message.call_id, 'a call')}] {bea.quote(message.text)}"
        else:
            yield message.role, "\n".join(replay(call, tools) for call in message.calls) or message.text
