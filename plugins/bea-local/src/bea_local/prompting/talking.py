"""Asking a small model for one answer, in a prompt as near to a plain chat as can be."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import attrs

import bea
from bea.llm import Message, Request, ToolSpec
from bea_local.prompting.chat import Turn, chat, replay
from bea_local.prompting.frames import CORE_TOOLS, lines_of, read_frame, start_of_turn
from bea_local.prompting.grammar import SAYING, grammar, narrowed

_MOST_ANSWERS = 6
_REPLY_TOKENS = 120
_ABOUT_THE_CLOCK = re.compile(r"\b(time|date|clock|year|month|(what|which) day)\b", re.IGNORECASE)
_WHERE_YOU_ARE = re.compile(r"^\[WHERE YOU ARE\](\n.+)*", re.MULTILINE)
_RIGHT_NOW = re.compile(r"^\[RIGHT NOW\] (.*)", re.MULTILINE)
_OPENING = (
    ("user", "What's the biggest planet?"),
    ("assistant", 'speak(neutral, "Jupiter, by a long way. All the others would fit inside it.")'),
    ("user", "I dropped my toast."),
    ("assistant", 'speak(sad, "Oh no. Butter side down, I bet.")'),
    ("user", "It was fine, I caught it!"),
    ("assistant", 'speak(happy, "Nice reflexes! What do you put on yours?")'),
)


@attrs.frozen
class Answer:
    """One that she is to write."""

    tools: Sequence[ToolSpec]
    elsewhere: Collection[str]
    """Conversations whose new lines it leaves out, or she would answer one person with another's business."""


def answers_due(request: Request) -> list[Answer]:
    """One for each place where she was addressed. If nobody did that, she may also stay silent."""
    tools = {tool.name: tool for tool in request.tools}
    lines = lines_of(request.messages[start_of_turn(request.messages) :])
    addressed = {line.conversation for line in lines if line.addressed}
    places: dict[tuple[str, str], list[str]] = {}
    for conversation, name in request.answer_by.items():
        places.setdefault((name, "" if name == "speak" else conversation), []).append(conversation)
    due = [place for place, conversations in places.items() if addressed.intersection(conversations)]
    silence = [tools["stay_silent"]] if not due and "stay_silent" in tools else []
    answers = []
    for place in due[:_MOST_ANSWERS] or list(places)[:1] or [("speak", "")]:
        usable = [narrowed(tool, [place[1]], optional=False) for tool in (tools[place[0]], *silence)]
        answers.append(Answer(usable, request.answer_by.keys() - places.get(place, [])))
    return answers


def talking(request: Request, answer: Answer) -> dict[str, Any]:
    start = start_of_turn(request.messages)
    past = _turns(request, request.messages[:start], ())
    present = list(_turns(request, request.messages[start:], answer.elsewhere))
    notes = _notes(request.briefing, " ".join(text for _, text in present))
    return {
        "messages": chat(request.system, [*_OPENING, *past, ("user", notes), *present]),
        "grammar": grammar(answer.tools, brief=True),
        "max_tokens": min(request.max_tokens, _REPLY_TOKENS),
        "temperature": 0.4,
        "min_p": 0.1,
        # Against repeating her own phrases. The breakers exempt the form of a call.
        "dry_multiplier": 0.8,
        "dry_allowed_length": 3,
        "dry_penalty_last_n": 512,
        "dry_sequence_breakers": ["\n", '"', "(", ":"],
    }


def _notes(briefing: str, said: str) -> str:
    """The grammar says where she is. The time is told only when asked for, or she talks of nothing else."""
    clock = r"It is now \1." if _ABOUT_THE_CLOCK.search(said) else ""
    return _RIGHT_NOW.sub(clock, _WHERE_YOU_ARE.sub("", briefing)).strip()


def _turns(request: Request, messages: Sequence[Message], elsewhere: Collection[str]) -> Iterator[Turn]:
    """Her only turns are what she said. What a tool did is told to her."""
    tools = {tool.name: tool for tool in request.tools}
    calls = {call.id: call for message in messages for call in message.calls}
    for message in messages:
        if message.role == "user":
            lines = (line for line in read_frame(message.text) if line.conversation not in elsewhere)
            yield "user", "\n".join(map(str, lines))
        elif message.role == "assistant":
            yield "assistant", "\n".join(replay(call, tools) for call in message.calls if call.name in SAYING)
        elif (call := calls.get(message.call_id)) and call.name not in CORE_TOOLS:
            yield (
                "user",
                f"You just did {replay(call, tools)} and got {bea.quote(message.text)}. Tell me what you got.",
            )
