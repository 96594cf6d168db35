"""Asking a small model one thing: does this message call for a tool?

In the middle of a chat it just chats on. It chooses well when shown only the message, the tools and examples.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bea.llm import Request, ToolSpec
from bea_local.prompting.calls import parameters_of, show_call, signature
from bea_local.prompting.chat import Turn, chat
from bea_local.prompting.frames import CORE_TOOLS, lines_of, start_of_turn
from bea_local.prompting.grammar import grammar

_NO_TOOL = "speak"
_MOST_EXAMPLES = 12
_CALL_TOKENS = 200
_SMALL_TALK = (
    "How are you today?",
    "My phone broke.",
    "What is the tallest mountain?",
    "Tell me a story.",
    "Do you like pizza?",
    "I just won a car!",
)
_SAMPLE_WORDS = ("lemons", "Lisbon", "the old bridge", "Marta", "blue paint")


def actions(request: Request) -> list[ToolSpec]:
    return [tool for tool in request.tools if tool.name not in CORE_TOOLS]


def what_was_asked(request: Request) -> str:
    """Only people's new lines count. A tool's result must not set the tool off again."""
    if not request.messages or request.messages[-1].role != "user":
        return ""
    turn = request.messages[start_of_turn(request.messages) :]
    fresh = list(itertools.takewhile(lambda message: message.role == "user", reversed(turn)))[::-1]
    lines = [line for line in lines_of(fresh) if line.author and line.addressed]
    return " ".join(word for line in lines[-3:] for word in line.text.split())[-600:]


def choosing(tools: Sequence[ToolSpec], asked: str) -> dict[str, Any]:
    system = [
        "Pick the function that handles each message.",
        *map(signature, tools),
        f"{_NO_TOOL}(): Just talk.",
    ]
    return {
        "messages": chat("\n".join(system), [*_examples(tools), ("user", asked)]),
        "grammar": grammar(tools, otherwise=_NO_TOOL),
        "max_tokens": _CALL_TOKENS,
        "temperature": 0,
    }


def _examples(tools: Sequence[ToolSpec]) -> Iterator[Turn]:
    words = itertools.cycle(_SAMPLE_WORDS)
    for talk, tool in itertools.zip_longest(_SMALL_TALK, tools[:_MOST_EXAMPLES]):
        if tool:
            parameters = parameters_of(tool)
            shown = [each for each in parameters if each.required] or parameters[:1]
            arguments = {each.name: _sample(each.schema, words) for each in shown}
            wish = (tool.description.partition(". ")[0] or tool.name.replace("_", " ")).rstrip(".")
            details = "".join(f", {name} {value}" for name, value in arguments.items())
            yield "user", f"Please {wish[0].lower()}{wish[1:]}{details}."
            yield "assistant", show_call(tool, arguments)
        if talk:
            yield from (("user", talk), ("assistant", f"{_NO_TOOL}()"))


def _sample(schema: Mapping[str, Any], words: Iterator[str]) -> Any:
    if "default" in schema:
        return schema["default"]
    if schema.get("enum"):
        return schema["enum"][0]
    samples = {"integer": 3, "number": 2.5, "boolean": True, "array": [], "object": {}}
    return samples.get(str(schema.get("type")), next(words))
