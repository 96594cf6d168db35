"""Asking a small model for the words of one answer, in a prompt as near to a plain chat as can be."""

import json
import re
import string
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import attrs

import bea
from bea.llm import Message, Request
from bea_local.prompting.chat import Turn, chat
from bea_local.prompting.frames import CORE_TOOLS, lines_of, read_frame, start_of_turn
from bea_local.prompting.grammar import remark_after

_MOST_ANSWERS = 6
_REPLY_TOKENS = 120
_REMEMBERED_STARTS = 8
_START = re.compile(r"[\w',]{1,20} \w")
_WORDS_IN = {"speak": "message", "send_message": "text"}
_HER_NAME = re.compile(r"\bYou are ([A-Z]\w*)")
# Sentences about frames and calls, which this prompt does not have.
_MECHANICS = re.compile(r"(?<![^.\n])[^.\n]*(\[PERCEPTIONS]|\[WHERE YOU ARE]|through tools)[^.\n]*\.?")
_ABOUT_THE_CLOCK = re.compile(r"\b(time|date|clock|year|month|(what|which) day)\b", re.IGNORECASE)
_WHERE_YOU_ARE = re.compile(r"^\[WHERE YOU ARE\](\n.+)*", re.MULTILINE)
_RIGHT_NOW = re.compile(r"^\[RIGHT NOW\] (.*)", re.MULTILINE)
# It sets the length and manner. It says nothing of anyone, because she would believe it.
_OPENING = (
    ("What's the biggest planet?", "Jupiter, by a long way. All the others would fit inside it."),
    ("Tea or coffee?", "Tea, strong and sweet. Which do you like?"),
)


@attrs.frozen
class Answer:
    """One that she is to write."""

    conversation: str
    """Where it is sent. Empty if it is spoken."""
    reaches: Collection[str]
    """The conversations that get it."""

    def opening(self, mood: str) -> str:
        """Its call, up to the words."""
        return f"send_message({json.dumps(self.conversation)}, " if self.conversation else f"speak({mood}, "


def answers_due(request: Request) -> list[Answer]:
    """One for each place where she was addressed, or else for the most pressing."""
    lines = lines_of(request.messages[start_of_turn(request.messages) :])
    addressed = {line.conversation for line in lines if line.addressed}
    reached: dict[str, set[str]] = {}
    for conversation, tool in request.answer_by.items():
        reached.setdefault("" if tool == "speak" else conversation, set()).add(conversation)
    due = [place for place in reached if reached[place] & addressed] or list(reached)[:1] or [""]
    return [Answer(place, reached.get(place, ())) for place in due[:_MOST_ANSWERS]]


def talking(request: Request, answer: Answer) -> dict[str, Any]:
    """The model writes `Bea says: "…"`: with her name before each line, it remembers who she is."""
    says = f"{name[1] if (name := _HER_NAME.search(request.system)) else 'She'} says: "
    start = start_of_turn(request.messages)
    opening = [turn for asked, said in _OPENING for turn in (("user", asked), ("assistant", f'{says}"{said}"'))]
    # It cannot be told to keep a secret, nor to keep two people's questions apart. So it is not shown them.
    private = {line.conversation for line in lines_of(request.messages) if "private" in line.notes}
    past = list(_turns(request.messages[:start], says, private.difference(answer.reaches)))
    present = list(_turns(request.messages[start:], says, {*private, *request.answer_by}.difference(answer.reaches)))
    notes = _notes(request.briefing, " ".join(text for _, text in present))
    return {
        "messages": chat(_MECHANICS.sub("", request.system), [*opening, *past, ("user", notes), *present]),
        "grammar": remark_after(says, _worn_starts(past, says)),
        "max_tokens": min(request.max_tokens, _REPLY_TOKENS),
        "temperature": 0.3,
        "min_p": 0.1,
        "seed": len(request.messages),  # the same conversation gets the same answer
        # Against repeating her own phrases. The breakers exempt numbers and the form of a line.
        "dry_multiplier": 0.8,
        "dry_allowed_length": 3,
        "dry_penalty_last_n": 512,
        "dry_sequence_breakers": ["\n", '"', ":", *string.digits],
    }


def _worn_starts(past: Sequence[Turn], says: str) -> set[str]:
    """How her latest lines began, up to the second word. Left alone, she begins every line alike."""
    lines = [text.removeprefix(f'{says}"') for role, text in past if role == "assistant"]
    starts = [match[0] for line in lines[-_REMEMBERED_STARTS:] if (match := _START.match(line))]
    twice_running = len(starts) > 1 and starts[-1][0] == starts[-2][0]
    return {*starts, starts[-1][0]} if twice_running else set(starts)


def _notes(briefing: str, said: str) -> str:
    """She need not know where she is. The time is told only when it comes up, or she talks of nothing else."""
    clock = r"It is now \1." if _ABOUT_THE_CLOCK.search(said) else ""
    return _RIGHT_NOW.sub(clock, _WHERE_YOU_ARE.sub("", briefing)).strip()


def _turns(messages: Sequence[Message], says: str, hidden: Collection[str]) -> Iterator[Turn]:
    """Her only turns are what she said. What a tool did is told to her."""
    calls = {call.id: call for message in messages for call in message.calls}
    all_hidden = False
    said: set[str] = set()
    for message in messages:
        if message.role == "user":
            lines = [line for line in read_frame(message.text) if line.conversation not in hidden]
            all_hidden = not lines
            yield "user", "\n".join(map(str, lines))
        elif (call := calls.get(message.call_id)) and not all_hidden:
            arguments = json.loads(call.arguments)
            if call.name not in CORE_TOOLS:
                # Shown the arguments too, she would report one of them.
                outcome = f"You just used {call.name} and got {bea.quote(message.text)}."
                yield "user", f"{outcome} Tell me what you got."
            elif (words := arguments.get(_WORDS_IN.get(call.name))) and str(
                arguments.get("conversation")
            ) not in hidden:
                yield "assistant", says + bea.quote(_without_refrains(str(words), said))


def _without_refrains(words: str, said: set[str]) -> str:
    """Once it has seen itself say a thing twice, a small model says it in every line."""
    sentences = re.split(r"(?<=[.!?]) +", words)
    fresh = [each for each in sentences if each.rstrip(".!?").casefold() not in said]
    said.update(part.strip() for part in re.split(r"[.!?]", words.casefold()))
    said.update(part.strip() for part in re.split(r"[,.!?]", words.casefold()))
    return " ".join(fresh or sentences[-1:])
