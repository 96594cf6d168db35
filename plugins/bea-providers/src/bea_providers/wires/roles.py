"""Making roles alternate, as the chat templates of many open models demand."""

import json
from collections.abc import Sequence
from enum import IntEnum

import attrs

from bea.llm import Message, ToolCall

SEPARATOR = "\n\n"
# It may not be empty: Mistral's templates reject that too.
_END_OF_TURN = Message("assistant", "(done)")


class Strictness(IntEnum):
    """What a template accepts. No server says which it has, so a refusal moves to the next."""

    NO_REPEATS = 0
    """No role speaks twice in a row. Every template takes this much."""
    CLOSED_TURNS = 1
    """Mistral's do not count calls and results, so an assistant's text must come between them and the next user."""
    TEXT_ONLY = 2
    """Gemma 3's knows only users and assistants, so calls and results are written out as text."""


@attrs.frozen
class _Reshaped:
    """A request's messages, what they became, and those that became the last."""

    messages: tuple[Message, ...] = ()
    shaped: list[Message] = attrs.Factory(list)
    last_run: list[Message] = attrs.Factory(list)


class Alternation:
    """Reshapes the window for one model. A longer window starts as the shorter one did, so caches stay warm."""

    def __init__(self) -> None:
        self.strictness = Strictness.NO_REPEATS
        # The same run must give the same object as last time, or it would be encoded again.
        self._joined: dict[tuple[Message, ...], Message] = {}
        self._last = _Reshaped()

    def tighten(self, messages: Sequence[Message]) -> bool:
        """After a refusal. False if no stricter form would differ."""
        if self.strictness is Strictness.TEXT_ONLY or not any(message.calls for message in messages):
            return False
        self.strictness = Strictness(self.strictness + 1)
        self._last = _Reshaped()
        self._joined = {}
        return True

    def reshape(self, messages: Sequence[Message]) -> list[Message]:
        """A request usually starts with all of the last one, so only what follows is worked on."""
        joined_before = self._joined
        if tuple(messages[: len(self._last.messages)]) != self._last.messages or not self._last.messages:
            self._last = _Reshaped()
            self._joined = {}
        shaped = self._last.shaped[:-1]  # its last message may be joined by the next
        runs = self._runs([*self._last.last_run, *messages[len(self._last.messages) :]])
        for run in runs:
            first = run[0]
            if first.role == "user" and shaped and shaped[-1].role == "tool" and self._closes_turns:
                shaped.append(_END_OF_TURN)
            if len(run) == 1 and not self._is_written_out(first):
                shaped.append(first)
            else:
                key = tuple(run)
                self._joined[key] = joined_before.get(key) or self._join(run)
                shaped.append(self._joined[key])
        self._last = _Reshaped(tuple(messages), shaped, runs[-1] if runs else [])
        return list(shaped)

    def takes_briefing(self, last: Message) -> bool:
        """Whether the briefing goes at the end of this message, and not in one of its own."""
        return last.role == "user" or (last.role == "tool" and self._closes_turns)

    @property
    def _closes_turns(self) -> bool:
        return self.strictness is Strictness.CLOSED_TURNS

    def _is_written_out(self, message: Message) -> bool:
        return self.strictness is Strictness.TEXT_ONLY and (message.role == "tool" or bool(message.calls))

    def _runs(self, messages: Sequence[Message]) -> list[list[Message]]:
        """Neighbours that must become one message."""
        runs: list[list[Message]] = []
        previous_role = ""
        for message in messages:
            role = message.role
            if role == "tool" and self.strictness is Strictness.TEXT_ONLY:
                role = "user"
            elif role != "tool" and not (message.text or message.calls or message.images):
                continue  # it is not sent, so its neighbours meet
            if role == previous_role and role != "tool":
                runs[-1].append(message)
            else:
                runs.append([message])
            previous_role = role
        return runs

    def _join(self, run: Sequence[Message]) -> Message:
        parts = [_as_text(message) if self._is_written_out(message) else message for message in run]
        text = SEPARATOR.join(part.text for part in parts if part.text)
        images = tuple(image for part in parts for image in part.images)
        return attrs.evolve(parts[-1], text=text, images=images)  # only the last can have calls: results follow them


def _as_text(message: Message) -> Message:
    if message.role == "tool":
        # Quoted, because it now sits beside people's lines and must not be able to forge one.
        return Message("user", f"<tool_response>{json.dumps(message.text, ensure_ascii=False)}</tool_response>")
    lines = [message.text, *(_written_call(call) for call in message.calls)]
    return Message("assistant", "\n".join(line for line in lines if line))


def _written_call(call: ToolCall) -> str:
    return f'<tool_call>{{"name": {json.dumps(call.name)}, "arguments": {call.arguments}}}</tool_call>'
