"""A past step as a model sees it: her tool calls, and their results."""

import json
from collections.abc import Mapping
from typing import Any

from bea._contract.events import Event
from bea._contract.text import clip, quote, what_it_shows
from bea._core.window.block import Block
from bea.llm import Message, ToolCall

CALL_EVENTS = ("speech", "message", "reaction", "held", "call")
"""The types of event that record a tool call."""

_RESULT_TOKENS_IN_RECAP = 200
_DROPPED = "Your line did not pass review, and nobody got it. Do not say it again, and do not mention this."


class StepBlock(Block):
    """Each member holds a call and its result, so the two stay or go together."""

    def transcript(self, audience: str) -> list[str]:
        calls = [event for event in self.members if event.audience == audience and event.type != "held"]
        return [_tell_call(event) for event in calls if event.call.name != "stay_silent"]

    def _own_audiences(self) -> set[str]:
        return {self.event.audience}

    def _messages(self, visible: frozenset[str]) -> tuple[Message, ...]:
        events = tuple(event for event in self.members if event.audience in visible)
        if not events:
            return ()
        # Opaque fields hold the model's reasoning, so they are as private as the turn was.
        from_provider: Mapping[str, Any] = self.event.data if self.event.audience in visible else {}
        opaque_by_call = from_provider.get("call_opaque", {})
        calls = []
        results = []
        for event in events:
            call = event.call
            calls.append(ToolCall(call.id, call.name, _arguments(event), opaque_by_call.get(call.id)))
            results.append(Message("tool", _result(event), call_id=call.id))
        origin = from_provider.get("model", "")
        opaque = from_provider.get("opaque")
        return (Message("assistant", calls=tuple(calls), origin=origin, opaque=opaque, events=events), *results)


def arguments_of(event: Event) -> Mapping[str, Any]:
    """Those of the call that the event records. What she said is as it was heard, so it follows an amendment."""
    words = "…" if event.amended == "reviewed" else event.text
    if event.airs_as == "speech":
        return {"mood": event.mood, "message": words}
    if event.airs_as == "reaction":
        return {"conversation": event.conversation, "message_id": event.reply_to or "", "emoji": words}
    if event.airs_as == "message":
        arguments = {"conversation": event.conversation, "text": words}
        if event.reply_to:
            arguments["reply_to"] = event.reply_to
        if event.attachment:
            arguments["attach"] = event.attachment
        return arguments
    return event.call.arguments


def _arguments(event: Event) -> str:
    return json.dumps(arguments_of(event), ensure_ascii=False)


def _result(event: Event) -> str:
    if event.amended == "cut_off":
        return "You were cut off. Only these words were heard."
    if event.type == "held":
        return _DROPPED if event.amended else "It waits for review, and goes out if it passes."
    if event.type == "call":
        return event.text + what_it_shows(event.description)
    if event.call.result:
        return event.call.result
    return "said" if event.type == "speech" else "sent"


def _tell_call(event: Event) -> str:
    if event.type in ("speech", "message"):
        cut_off = " You were cut off there." if event.amended == "cut_off" else ""
        return f"You said: {quote(event.text)}{cut_off}"
    result = quote(clip(_result(event), _RESULT_TOKENS_IN_RECAP))
    return f"You used {event.call.name} with {_arguments(event)}. Result: {result}"
