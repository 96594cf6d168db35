"""Asking a small model what a message calls for: a tool, or an answer in some mood.

In the middle of a chat it just chats on, in the mood of its last line. It chooses well when it is
shown only the message, the tools and some examples.
"""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import bea
from bea.llm import Request, ToolSpec
from bea_local.prompting.calls import parameters_of, show_call, signature
from bea_local.prompting.chat import Turn, chat
from bea_local.prompting.frames import CORE_TOOLS, Line, lines_of, start_of_turn
from bea_local.prompting.grammar import grammar

_CALL_TOKENS = 200
_MOST_TOOLS_SHOWN = 12
_MOST_CHARACTERS = 600
_SILENCE = ToolSpec("stay_silent", "Say nothing.", {})
_MOODS = (
    ("My phone broke.", "sad"),
    ("I just won a car!", "surprised"),
    ("Hello, how are you today?", "happy"),
    ("What is the tallest mountain?", "neutral"),
    ("Tell me something funny.", "happy"),
    ("Do you like pizza?", "neutral"),
)
_SAMPLE_WORDS = ("lemons", "Lisbon", "the old bridge", "Marta", "blue paint")
_SAMPLE_NUMBERS = (8, 3, 15)


def new_lines(request: Request) -> list[Line]:
    """Those that she has done nothing about yet; the addressed ones, if there are any."""
    turn = request.messages[start_of_turn(request.messages) :]
    fresh = list(itertools.takewhile(lambda message: message.role == "user", reversed(turn)))
    lines = [line for line in lines_of(fresh[::-1]) if line.conversation]
    return [line for line in lines if line.addressed] or lines


def choosing(request: Request, lines: list[Line]) -> dict[str, Any]:
    """The model writes a tool's whole call, `stay_silent()`, or `chat(mood)` for an answer in words."""
    actions = [tool for tool in request.tools if tool.name not in CORE_TOOLS]
    moods = next(tool for tool in request.tools if tool.name == "speak").parameters["properties"]["mood"]
    talk = ToolSpec(_talk(request), "Just talk.", {"properties": {"mood": moods}, "required": ["mood"]})
    addressed = any(line.addressed for line in lines)
    # Only a person may set a tool off, or the news of its end would start it again.
    asked = addressed and any(line.author for line in lines)
    system = ["Pick the function that handles each message.", *map(signature, [*actions, talk])]
    message = " ".join(word for line in lines[-3:] for word in line.text.split())[-_MOST_CHARACTERS:]
    return {
        "messages": chat("\n".join(system), [*_examples(actions, talk.name), _question(message)]),
        "grammar": grammar([talk, *(actions if asked else []), *([] if addressed else [_SILENCE])]),
        "max_tokens": _CALL_TOKENS,
        "temperature": 0,
    }


def mood_chosen(request: Request, choice: str) -> str | None:
    """None if the choice is a call to be made."""
    name, _, mood = choice.removesuffix(")").partition("(")
    return mood if name == _talk(request) else None


def _talk(request: Request) -> str:
    return "just_chat" if any(tool.name == "chat" for tool in request.tools) else "chat"


def _question(message: str) -> Turn:
    return "user", f"Which function handles the message {bea.quote(message)}?"


def _examples(tools: list[ToolSpec], talk: str) -> Iterator[Turn]:
    """Talk and tools are mixed evenly: it leans toward whichever it saw last."""
    words, numbers = itertools.cycle(_SAMPLE_WORDS), itertools.cycle(_SAMPLE_NUMBERS)
    chats = [("brb", "stay_silent()"), *((message, f"{talk}({mood})") for message, mood in _MOODS)]
    uses = []
    for tool in tools[:_MOST_TOOLS_SHOWN]:
        parameters = parameters_of(tool)
        shown = [each for each in parameters if each.required] or parameters[:1]
        arguments = {each.name: _sample(each.schema, next(words), next(numbers)) for each in shown}
        details = "".join(f", {name} {value}" for name, value in arguments.items())
        uses.append((f"Can you {_wish(tool)}{details}?", show_call(tool, arguments)))
    for tool in tools[:_MOST_TOOLS_SHOWN]:
        if not any(each.required for each in parameters_of(tool)):
            defaults = {
                each.name: each.schema["default"] for each in parameters_of(tool)[:1] if "default" in each.schema
            }
            uses.append((f"{_wish(tool)} please", show_call(tool, defaults)))
    spread = [((place + 1) / (len(kind) + 1), pair) for kind in (chats, uses) for place, pair in enumerate(kind)]
    for _, (message, call) in sorted(spread):
        yield from (_question(message), ("assistant", call))


def _wish(tool: ToolSpec) -> str:
    wish = tool.description.partition(". ")[0].rstrip(".") or tool.name.replace("_", " ")
    return wish[0].lower() + wish[1:]


def _sample(schema: Mapping[str, Any], word: str, number: int) -> Any:
    if schema.get("enum"):
        return schema["enum"][0]
    samples = {"integer": number, "number": number, "boolean": True, "array": [], "object": {}}
    return samples.get(str(schema.get("type")), word)
