"""A request for one step of a turn, with what is needed to check its reply or to ask in another shape."""

import json
from collections.abc import Mapping
from typing import Any

from attrs import frozen

from bea._contract.events import Event, new_id
from bea.llm import Request, ToolCall


@frozen(kw_only=True)
class TurnRequest(Request):
    """A request that also carries the persona and the turn's lines as data.

    Attributes:
    name: the persona's.
    turn: the id of the turn.
    waiting: the turn's lines that she has not dealt with, most pressing first.
    owes_answer: someone addressed her, and nothing has reached them yet.
    half_answered: addressed lines to which she said something, such as "One moment!", before a tool's result came.
    notes: the briefing, less the time and the places.
    now: the local time, in words.
    plain_chat: the system text was written for a plain chat, and the step is to be taken as one.
    """

    name: str
    turn: str = ""
    waiting: tuple[Event, ...] = ()
    owes_answer: bool = False
    half_answered: tuple[Event, ...] = ()
    notes: str = ""
    now: str = ""
    plain_chat: bool = False

    def answer_call(self, conversation: str, words: str, mood: str = "neutral") -> ToolCall:
        """The call that brings the words to that conversation."""
        if self.answer_by.get(conversation) == "send_message":
            return new_call("send_message", {"conversation": conversation, "text": words})
        return new_call("speak", {"mood": mood, "message": words})


def new_call(name: str, arguments: Mapping[str, Any]) -> ToolCall:
    return ToolCall(f"call_{new_id()}", name, json.dumps(arguments, ensure_ascii=False))
