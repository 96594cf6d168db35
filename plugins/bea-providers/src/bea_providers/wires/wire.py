"""What the protocols have in common."""

import json
import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import Any, ClassVar

from attrs import Factory, define, frozen

from bea.llm import CallDelta, Message, OnDelta, Reply, Request, ToolCall, Usage
from bea_providers.profiles import Account
from bea_providers.wires.caching import ONLY_AT_MARKS, OPENAI_MARK, breakpoints, marked
from bea_providers.wires.roles import SEPARATOR, Alternation
from bea_providers.wires.transcript import Json, Transcript, encode

OUTPUT_CAP = object()
"""In an option, it stands for the request's `max_tokens`."""
ABOUT_REASONING = r"reasoning|effort|think"
# These refuse a thought unless all that came before it is unchanged, and the briefing before it is never replayed.
_BINDS_REASONING = re.compile(r"claude-([a-z]+-5[-.][1-9]\b|[a-z]+-[6-9])")


class Extra(Enum):
    """Fields deep in a request that some servers reject. The value is a pattern for the errors that blame them."""

    CACHE_BREAKPOINTS = "prompt_cache_(options|breakpoint)"
    EAGER_ARGUMENTS = "eager_input_streaming"
    TEMPERATURE = "temperature"
    SCHEMA = r"response_format|json.schema|grammar|structured output|invalid format"


@frozen
class Option:
    """Fields that some models reject."""

    named_by: str
    """A pattern for the errors that blame them."""
    forms: Sequence[Json]
    """The first is sent. The rest are what to try if it is rejected."""


@define
class DraftCall:
    """A tool call that is still arriving."""

    index: int
    id: str = ""
    name: str = ""
    arguments: str = ""
    opaque: Json | None = None


@define
class Draft:
    """A reply that is still arriving."""

    _on_delta: OnDelta
    text: str = ""
    calls: list[DraftCall] = Factory(list)
    slots: dict[object, DraftCall] = Factory(dict)
    """The calls, by whatever the protocol's later events refer to them with."""
    opaque: Json = Factory(dict)
    usage: Usage | None = None
    finished: bool = False
    truncated: bool = False

    @property
    def begun(self) -> bool:
        return bool(self.text or self.calls)

    def start(self, slot: object, id_: str | None, name: str = "") -> DraftCall:
        call = self.slots[slot] = DraftCall(len(self.calls), id_ or "", name)
        self.calls.append(call)
        return call

    async def write(self, call: DraftCall, arguments: Any) -> None:
        """More of its arguments: a piece of text, or from some servers the whole object."""
        piece = "" if arguments is None else as_text(arguments)
        if piece:
            call.arguments += piece
            await self._on_delta(CallDelta(call.index, call.name, piece))

    def reply(self) -> Reply:
        # No arguments at all is how several servers write a call to a tool that takes none.
        no_arguments = "" if self.truncated else "{}"
        calls = (
            ToolCall(call.id or f"call_{secrets.token_hex(8)}", call.name, call.arguments or no_arguments, call.opaque)
            for call in self.calls
        )
        return Reply(self.text, tuple(calls), self.usage, self.opaque or None, self.truncated)


def as_text(arguments: Any) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def count(fields: Any, *path: str) -> int:
    """A number of tokens, wherever a server leaves a level out or sets it to null."""
    for name in path:
        fields = fields.get(name) if isinstance(fields, dict) else None
    return max(0, int(fields)) if isinstance(fields, int | float) else 0


class Wire(ABC):
    """One protocol, spoken to one model."""

    path: ClassVar[str]
    by_sdk: ClassVar[bool] = False
    messages_field: ClassVar[str] = "messages"
    text_type: ClassVar[str] = "text"
    """What a text is called in a list of parts."""

    def __init__(self, account: Account, model: str) -> None:
        self.account = account
        self.model = model
        origin = f"{account.name}:{model}"
        self.transcript = Transcript(origin, self.render, replays_reasoning=not _BINDS_REASONING.search(model))
        self.roles = Alternation()
        self.options = self.first_options()
        self.extras = {Extra.EAGER_ARGUMENTS, Extra.TEMPERATURE, Extra.SCHEMA}
        if re.search(account.quirks.breaks_cache, model):
            self.extras.add(Extra.CACHE_BREAKPOINTS)

    def drop_rejected_extra(self, complaint: str) -> bool:
        """False if the complaint blames none."""
        blamed = {extra for extra in self.extras if re.search(extra.value, complaint)}
        self.extras -= blamed
        return bool(blamed)

    def body(self, request: Request, options: Iterable[Option]) -> bytes:
        """The messages come last, so that one request's bytes are the start of the next one's."""
        head = {"model": self.model, "stream": True, **self.head(request)}
        if Extra.CACHE_BREAKPOINTS in self.extras:
            head |= ONLY_AT_MARKS
        for option in options:
            head |= {k: request.max_tokens if v is OUTPUT_CAP else v for k, v in option.forms[0].items()}
        messages = b",".join(filter(None, self.messages(request)))
        return b'%b,"%b":[%b]}' % (encode(head)[:-1], self.messages_field.encode(), messages)

    def messages(self, request: Request) -> list[bytes]:
        system = encode({"role": "system", "content": request.system}) if request.system else b""
        mark = self.cache_mark()
        if mark is None:
            return [system, *self._alternating(request)]
        # Models that take marks have no chat template, and a marked message must not hold the briefing.
        pieces = self.transcript.pieces(request.messages)
        for end in breakpoints(request):
            pieces[end] = marked(pieces[end], mark, self.text_type)
        return [marked(system, mark, self.text_type), *pieces, _briefing_alone(request)]

    def cache_mark(self) -> Json | None:
        """What ends a cached prefix, if this model must be told."""
        return OPENAI_MARK if Extra.CACHE_BREAKPOINTS in self.extras else None

    def _alternating(self, request: Request) -> list[bytes]:
        messages = self.roles.reshape(request.messages)
        pieces = self.transcript.pieces(messages)
        if request.briefing and messages and self.roles.takes_briefing(messages[-1]):
            return [*pieces[:-1], self.transcript.piece_ending_with(messages[-1], SEPARATOR + request.briefing)]
        return [*pieces, _briefing_alone(request)]

    @abstractmethod
    def first_options(self) -> list[Option]: ...

    @abstractmethod
    def head(self, request: Request) -> Json:
        """The fields before the messages."""

    @abstractmethod
    def render(self, message: Message) -> list[Json]: ...

    @abstractmethod
    async def read(self, event: Json, draft: Draft) -> None:
        """Take in one event of a stream, or a whole answer from a server that does not stream."""


def _briefing_alone(request: Request) -> bytes:
    return encode({"role": "user", "content": request.briefing}) if request.briefing else b""


def function_tools(request: Request) -> Json:
    """As chat completions and Ollama list them. An empty list is an error to some servers."""
    tools = [
        {
            "type": "function",
            "function": {"name": t.name, "description": t.description, "parameters": dict(t.parameters)},
        }
        for t in request.tools
    ]
    return {"tools": tools} if tools else {}
