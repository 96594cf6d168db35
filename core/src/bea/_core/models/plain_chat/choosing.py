"""The first prompt: which function does a message need?

In the middle of a chat, a small model says "Sure, I'll remind you" and calls nothing. It chooses well when choosing
is its only task, and much better with calls written as in Python than as JSON.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import jiter

from bea._contract.events import Event
from bea._contract.moods import Mood, mood_named
from bea._contract.text import clip, quote
from bea._core.models.plain_chat.history import History, Question, as_chat, note
from bea._core.models.plain_chat.tools import arguments_schema, signature, skill_tools
from bea._core.models.turn_request import TurnRequest
from bea.llm import Message, Request, ToolSpec

CHAT, CANNOT, CLOCK, SILENCE = "chat", "cannot", "check_clock", "stay_silent"
_NAME_TOKENS, _ARGUMENT_TOKENS = 24, 300
_LINE_TOKENS, _RESULT_TOKENS, _HER_QUESTION_CHARACTERS = 150, 100, 80
_MOST_LINES = 3
_EXCHANGES_AT_ONCE = 4
_CALL = re.compile(r"([\w-]+)\((\w*)")

_INSTRUCTIONS = """\
You route chat messages for {name}, a chat companion. For each message, write the one function call that it needs.

{tools}
check_clock(): Tell the time or the date.
cannot(): They ask for a task that no function above does.
chat(mood): Just talk. For greetings, small talk, opinions, advice, general knowledge, and questions about the \
person."""
_EXAMPLES = (
    ("hello, how are you?", "chat(happy)"),
    ("can you book me a taxi", "cannot()"),
    ("what was my teacher called again", "chat(neutral)"),
    ("am i late? no idea what time it is", "check_clock()"),
    ("my phone broke, any tips?", "chat(sad)"),
    ("how tall is everest", "chat(neutral)"),
)


@attrs.frozen
class Choice:
    """A tool, or else a function that only steers her answer."""

    function: str = CHAT
    mood: Mood = "neutral"
    tool: ToolSpec | None = None
    arguments: Mapping[str, Any] = attrs.Factory(dict)


def allowed_tools(request: TurnRequest, question: Question) -> list[ToolSpec]:
    """Only a person may set a tool off, or the news of its end would start it again."""
    return skill_tools(request) if question.is_addressed and question.last.author else []


def choice_prompt(request: TurnRequest, question: Question | None, history: History) -> Request:
    """Without a question, it is the start that the next prompt will have."""
    return _prompt(request, list(_turns(request, question, history)), _NAME_TOKENS)


def has_named_a_tool(text: str) -> bool:
    """Then the model may stop: the arguments are asked for apart, under a grammar."""
    call = _CALL.search(text)
    return call is not None and call[1] != CHAT


def read_choice(text: str, allowed: Sequence[ToolSpec]) -> Choice:
    """Whatever is not an allowed choice means: just talk."""
    call = _CALL.search(text.replace('"', ""))
    if call is None:
        return Choice()
    # The smallest models follow the examples too closely, and write chat(roll).
    tool = next((tool for tool in allowed if tool.name in call.groups()), None)
    if tool:
        return Choice(tool.name, tool=tool)
    return Choice(call[1]) if call[1] in (CLOCK, CANNOT) else Choice(mood=mood_named(call[2]))


def arguments_prompt(request: TurnRequest, question: Question, history: History, tool: ToolSpec) -> Request:
    """The briefing may hold an argument. It is slow to read, so only a tool waits for it."""
    speaker = quote(question.last.author.name) if question.last.author else "nobody"
    task = f"The speaker is {speaker}. Write the arguments of {signature(tool)} as JSON."
    if history.attempts:
        task += " Mend them as the error says."
    turns = [*_turns(request, question, history, request.notes), Message("user", note(task))]
    return attrs.evolve(_prompt(request, turns, _ARGUMENT_TOKENS), schema=arguments_schema(tool))


def read_arguments(text: str) -> Mapping[str, Any]:
    """A server may ignore the schema. With no arguments, the tool itself says which are missing."""
    try:
        return dict(jiter.from_json(text[text.index("{") :].encode(errors="replace"), partial_mode="on"))
    except ValueError:
        return {}


def follows_the_error(failed_call: Event, arguments: Mapping[str, Any]) -> bool:
    """Whether each changed argument comes from the error. Left free, a model whose lamp is broken tries the next."""
    tried = failed_call.call.arguments
    changed = [value for name, value in arguments.items() if value != tried.get(name)]
    return bool(changed) and all(str(value).casefold() in failed_call.text.casefold() for value in changed)


def _prompt(request: TurnRequest, turns: Sequence[Message], max_tokens: int) -> Request:
    """It lists every tool, allowed or not, so that it stays cached."""
    tools = "\n".join(signature(tool, described=True) for tool in skill_tools(request))
    system = _INSTRUCTIONS.format(name=request.name, tools=tools)
    return Request(system, as_chat(turns), max_tokens=max_tokens, temperature=0, thread="choice")


def _turns(request: TurnRequest, question: Question | None, history: History, notes: str = "") -> Iterator[Message]:
    for message, call in _EXAMPLES:
        yield Message("user", message)
        yield Message("assistant", call)
    yield from _recent_exchanges(request, history.past, question)
    yield Message("user", notes)
    if question:
        yield from map(_words_of, question.lines[-_MOST_LINES:])
    for call_event in history.attempts:
        yield from _call_and_result(request, call_event)


def _recent_exchanges(request: TurnRequest, past: Sequence[Event], question: Question | None) -> Iterator[Message]:
    """The last few exchanges. The oldest leave several at once, so that most prompts start like the one before."""
    answers = [place for place, event in enumerate(past) if event.type in ("speech", "message")]
    dropped = max(0, len(answers) - 1) // _EXCHANGES_AT_ONCE * _EXCHANGES_AT_ONCE
    start = answers[dropped - 1] + 1 if dropped else 0
    unanswered: list[Event] = []
    for event in past[start:]:
        if event.type == "perception":
            unanswered.append(event)
        elif event.type in ("call", "speech", "message"):
            yield from map(_words_of, unanswered[-1:])
            unanswered = []
            yield from _call_and_result(request, event) if event.type == "call" else _her_line(request, event)
    # Nobody else's words may choose a tool for this person.
    theirs = [line for line in unanswered if question and line.author == question.last.author]
    yield from map(_words_of, theirs[-_MOST_LINES:])


def _her_line(request: TurnRequest, line: Event) -> Iterator[Message]:
    yield Message("assistant", f"{CHAT}({line.mood})")
    if line.text.rstrip().endswith(("?", "？")):  # what a "yes please" would refer to
        yield Message("user", note(f"{request.name} asked {quote(line.text[-_HER_QUESTION_CHARACTERS:])}"))


def _call_and_result(request: TurnRequest, event: Event) -> Iterator[Message]:
    call = event.call
    if any(tool.name == call.name for tool in skill_tools(request)):
        arguments = ", ".join(json.dumps(value, ensure_ascii=False) for value in call.arguments.values())
        yield Message("assistant", f"{call.name}({arguments})")
        yield Message("user", f"Result: {quote(clip(event.text, _RESULT_TOKENS))}")


def _words_of(line: Event) -> Message:
    return Message("user", " ".join(clip(line.text, _LINE_TOKENS).split()))
