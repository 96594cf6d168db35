"""What the protocols have in common."""

import json
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from attrs import Factory, define, frozen

from bea._builtin.providers.profiles import Account
from bea._builtin.providers.wires.transcript import Json, Transcript, encode
from bea.llm import CallDelta, Message, OnDelta, Reply, Request, ToolCall, Usage

OUTPUT_CAP = object()
"""In an option, it stands for the request's `max_tokens`."""
ABOUT_REASONING = r"reasoning|effort|think"


@frozen
class Option:
    """Fields that some models reject."""

    named_by: str
    """A pattern for the errors that blame them."""
    forms: Sequence[Json]
    """The first is sent. The rest are what to try if it is rejected."""


@define
class DraftCall:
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
        if arguments is not None:
            call.arguments += (piece := as_text(arguments))
            if piece:
                await self._on_delta(CallDelta(call.index, call.name, piece))

    def reply(self) -> Reply:
        calls = (
            # No arguments at all is how several servers write a call to a tool that takes none.
            ToolCall(
                call.id or f"call_{secrets.token_hex(8)}",
                call.name,
                call.arguments or ("" if self.truncated else "{}"),
                call.opaque,
            )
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

    def __init__(self, account: Account, model: str) -> None:
        self.account = account
        self.model = model
        self.transcript = Transcript(f"{account.name}:{model}", self.render)
        self.options = self.first_options()

    def body(self, request: Request, options: Iterable[Option]) -> bytes:
        """The messages come last, so that one request's bytes are the start of the next one's."""
        head = {"model": self.model, "stream": True, **self.head(request)}
        for option in options:
            head |= {k: request.max_tokens if v is OUTPUT_CAP else v for k, v in option.forms[0].items()}
        messages = b",".join(filter(None, self.messages(request)))
        return b'%b,"%b":[%b]}' % (encode(head)[:-1], self.messages_field.encode(), messages)

    def messages(self, request: Request) -> list[bytes]:
        system = request.system and encode({"role": "system", "content": request.system})
        briefing = request.briefing and encode({"role": "user", "content": request.briefing})
        return [system or b"", *self.transcript.pieces(request.messages), briefing or b""]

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


def breakpoints(request: Request) -> set[int]:
    """The messages that end a cached prefix: three at most, as the system text takes the fourth mark.

    Providers look back only 20 blocks from a mark, so the last request's end is marked as well as this
    one's. So is the place before an image, because its message changes once the image is dropped.
    """
    if not request.tools:
        return set()  # a chore is asked once, so writing its text to the cache would only cost more
    messages = request.messages
    recent = range(len(messages) - 1, max(0, len(messages) - 100), -1)
    last_reply = next((i for i in recent if messages[i].role == "assistant"), 0)
    first_image = next((i for i in reversed(recent) if messages[i].images), 0)
    ends = {len(messages) - 1, last_reply - 1, first_image - 1}
    return {end for end in ends if end >= 0 and messages[end].role != "assistant"}
