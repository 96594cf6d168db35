"""Reading the engine's frames, to show a small model only who said what."""

import json
import re
from collections.abc import Sequence

import attrs

import bea
from bea.llm import Message

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_LABEL = rf'(?:{_QUOTED}|[^\s"]+)'
_LINE = re.compile(rf"({_LABEL})(?: #{_LABEL} ({_QUOTED}))? \(([^()]*)\): ({_QUOTED})")
CORE_TOOLS = ("speak", "send_message", "react", "stay_silent")


@attrs.frozen
class Line:
    text: str
    conversation: str = ""
    author: str = ""
    notes: Sequence[str] = ()

    @property
    def addressed(self) -> bool:
        return "to you" in self.notes

    def __str__(self) -> str:
        """The owner's words stand bare, as in the chats that the model learnt from. Others' stay quoted."""
        if not self.conversation or (self.author and "owner" in self.notes):
            return " ".join(self.text.split())
        return f"{f'{bea.quote(self.author)} says' if self.author else 'News'}: {bea.quote(self.text)}"


def read_frame(text: str) -> list[Line]:
    """What is not a perception, such as a recap, passes as it is."""
    lines = []
    for row in text.split("\n"):
        if match := _LINE.fullmatch(row):
            conversation, author, notes, words = match.groups("")
            lines.append(Line(_unquoted(words), _unquoted(conversation), _unquoted(author), notes.split(", ")))
        elif not row.startswith("[PERCEPTIONS]"):
            lines.append(Line(row))
    return lines


def start_of_turn(messages: Sequence[Message]) -> int:
    """The place of the first message after her last answer."""
    answers = (
        place + 1 + len(message.calls)
        for place, message in enumerate(messages)
        if any(call.name in CORE_TOOLS for call in message.calls)
    )
    return max(answers, default=0)


def lines_of(messages: Sequence[Message]) -> list[Line]:
    return [line for message in messages if message.role == "user" for line in read_frame(message.text)]


def _unquoted(text: str) -> str:
    return str(json.loads(text)) if text.startswith('"') else text
