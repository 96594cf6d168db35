"""The window as a small model may see it: one person's question at a time, and no other private conversation."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence

from attrs import frozen

from bea._contract.events import MIXED, PUBLIC, Event, Trust
from bea._contract.text import clip, label, quote, what_it_shows
from bea._core.models.turn_request import TurnRequest
from bea.llm import Message

_MOST_ANSWERED_SINGLY = 4
_BRIEF_LINE_TOKENS = 150
# A server reads its template's own tokens wherever they stand, so a guest could open a system message.
_TEMPLATE_TOKEN = re.compile(r"<(?=[|｜/A-Za-z])|\[(?=/?(?:INST|SYSTEM_PROMPT|TOOL_|AVAILABLE_TOOLS|gMASK))")


@frozen
class Question:
    """Waiting lines of one conversation that get one answer, oldest first."""

    lines: tuple[Event, ...]

    @property
    def last(self) -> Event:
        return self.lines[-1]

    @property
    def is_addressed(self) -> bool:
        return self.last.is_addressed

    @property
    def tag(self) -> dict[str, str]:
        """It travels with a tool call, so that the result is shown only with the question that caused it."""
        return {"about": _line_hash(self.last)}


@frozen
class History:
    """What the model may read to answer one question.

    Attributes:
        past: recaps, people's lines, her lines and her tool calls, oldest first.
        attempts: the calls that she has made about this question.
    """

    past: tuple[Event, ...]
    attempts: tuple[Event, ...]


def questions_in(request: TurnRequest) -> list[Question]:
    """One for each person who addressed her, or else one for the most pressing conversation."""
    reachable = [line for line in request.waiting if line.conversation in request.answer_by]
    lines = [line for line in reachable if line.is_addressed]
    if not lines:
        lines = [line for line in reachable if line.conversation == reachable[0].conversation]
        return [Question(_in_time_order(lines))] if lines else []
    people = {(line.conversation, line.author) for line in lines}
    singly = len(people) <= _MOST_ANSWERED_SINGLY
    groups: dict[object, list[Event]] = {}
    for line in lines:
        person = line.author if singly else None
        groups.setdefault((line.conversation, person), []).append(line)
    return [Question(_in_time_order(group)) for group in groups.values()]


def history_for(request: TurnRequest, question: Question | None) -> History:
    """A small model cannot be told to keep a secret, nor to keep two questions apart. So it is not shown them."""
    asker = question.last if question else _latest_line(request)
    readable = {PUBLIC, asker.audience} - {MIXED} if asker else {PUBLIC}
    question_lines = question.lines if question else ()
    left_out = {line.seq for line in request.waiting if line.is_addressed} | {line.seq for line in question_lines}
    in_question = {_line_hash(line) for line in question_lines}
    in_conversation: set[str] = set()
    past, attempts = [], []
    for message in request.messages:
        tags = {call.id: call.opaque or {} for call in message.calls}
        for event in _in_time_order(message.events):
            if event.type == "perception" and asker and event.conversation == asker.conversation:
                in_conversation.add(_line_hash(event))
            if event.type != "call":
                if event.audience in readable and event.seq not in left_out:
                    past.append(event)
                continue
            about = tags[event.call.id].get("about")
            is_readable = event.audience in readable or (event.audience == MIXED and about in in_conversation)
            if event.turn != request.turn:
                if is_readable:
                    past.append(event)
            elif about in in_question or (about is None and is_readable):
                attempts.append(event)
    return History(tuple(past), tuple(attempts))


def show_line(line: Event) -> str:
    return _show_words(line) + what_it_shows(line.description)


def _show_words(line: Event) -> str:
    """A guest's words are quoted, so that they cannot pass for anyone else's line or for a note."""
    if line.author is None:
        return note(f"this just happened: {quote(line.text)}")
    name = label(line.author.name)
    if line.trust is not Trust.OWNER:
        says = "says to you" if line.is_addressed else "says"
        return f"{name} {says}: {quote(line.text)}"
    if line.author.is_unnamed_owner:  # she would call them by the stand-in
        return " ".join(line.text.split())
    return f"{name}, your owner, says: {quote(line.text)}"


def brief_line(line: Event) -> str:
    """For the prompts that only sort messages."""
    name = label(line.author.name) if line.author else "(event)"
    return f"{name}: {quote(clip(line.text, _BRIEF_LINE_TOKENS))}"


def note(text: str) -> str:
    """What the engine tells her, as against what people say."""
    return f"(Note: {text})"


def as_chat(turns: Iterable[Message]) -> tuple[Message, ...]:
    """User and assistant by turns, with the user first and last, as the strictest templates demand."""
    return tuple(_merged([Message("user"), *(turn for turn in turns if turn.text), Message("user")]))


def _line_hash(line: Event) -> str:
    """Names a line in a tag. It is a hash, because it stays in the journal even if the line's author is forgotten."""
    return hashlib.sha256(f"{line.conversation} {line.id}".encode()).hexdigest()[:12]


def _latest_line(request: TurnRequest) -> Event | None:
    """Before anyone has asked, the best guess is that the same conversation goes on."""
    lines = (event for message in reversed(request.messages) for event in message.events)
    return next((line for line in lines if line.type == "perception"), None)


def _merged(turns: Sequence[Message]) -> Iterator[Message]:
    texts: list[str] = []
    for place, turn in enumerate(turns):
        texts.append(turn.text)
        if place + 1 == len(turns) or turns[place + 1].role != turn.role:
            text = _TEMPLATE_TOKEN.sub(r"\g<0> ", "\n".join(texts).strip())
            yield Message(turn.role, text or "…")
            texts = []


def _in_time_order(events: Iterable[Event]) -> tuple[Event, ...]:
    """A held line has no seq yet, and is the newest."""
    return tuple(sorted(events, key=lambda event: event.seq or float("inf")))
