"""For skills that provide models: what a model is asked, and what it answers."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from typing import Any, Literal

from attrs import field, frozen

from bea._contract.errors import BeaError
from bea._contract.events import Event, Image

__all__ = [
    "CallDelta",
    "Fault",
    "Message",
    "Model",
    "ModelError",
    "ModelInfo",
    "OnDelta",
    "OnText",
    "Provider",
    "Reply",
    "Request",
    "Thread",
    "ToolCall",
    "ToolSpec",
    "Usage",
    "still_writing",
]


@frozen
class ToolSpec:
    """A tool as a model is told of it."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    """JSON Schema of the arguments."""


@frozen
class ToolCall:
    """A model's call of a tool."""

    id: str
    name: str
    arguments: str
    """JSON text. In a reply it is as the model wrote it, perhaps broken; in a request, always an object."""
    opaque: Mapping[str, Any] | None = None
    """JSON that the provider wants back with this call, such as a signature."""


@frozen(eq=False)
class Message:
    """One message of a request. The window reuses the same objects, so a weak cache may be keyed by them."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    images: tuple[Image, ...] = ()
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    """For a tool message, the call that it answers."""
    origin: str = ""
    """The `provider:model` that wrote it. Its `opaque` fields, and its calls', go back only there."""
    opaque: Mapping[str, Any] | None = None
    events: tuple[Event, ...] = ()
    """What it shows, as data: a frame's lines, her speech, messages and calls, or recaps."""


Thread = Literal["talk", "choice", "fit", "joining"]
"""The prompts of a turn in plain chat."""


@frozen
class Request:
    """Laid out for caching: tools and system text, then messages, and last the briefing."""

    system: str
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    briefing: str = ""
    """True for this step only. It is never replayed, so it belongs after the last cache breakpoint."""
    max_tokens: int = 1024
    answer_by: Mapping[str, str] = field(factory=dict)
    """Each conversation of this turn, most pressing first, and the tool that reaches it."""
    temperature: float | None = None
    """None leaves it to the server."""
    schema: Mapping[str, Any] | None = None
    """A JSON Schema to hold the reply's text to, if the server can."""
    thread: Thread | None = None
    """Requests of one thread start alike, so each thread is worth a prompt cache of its own."""


@frozen
class Usage:
    """The tokens of one call."""

    input_tokens: int = 0
    """All of the input, cached or not."""
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    usd: float | None = None
    """The cost, if the provider itself reported it."""


@frozen
class Reply:
    """What a model answered."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    usage: Usage | None = None
    opaque: Mapping[str, Any] | None = None
    truncated: bool = False
    """It ran into `max_tokens`, so its last call is incomplete."""


@frozen
class CallDelta:
    """More of a tool call that is still being written."""

    index: int
    """The place that the call will have in `Reply.calls`."""
    name: str
    """The name so far."""
    arguments: str
    """Only the new piece."""


OnDelta = Callable[[CallDelta], Awaitable[None]]
"""Takes each piece of a tool call as it is written."""

OnText = Callable[[str], Awaitable[None]]
"""Takes each piece of plain text as it is written."""

Fault = Literal["outage", "rate_limit", "key", "overflow", "mistake", "no_tools", "no_images", "refused"]
"""Why a call failed. `ModelError` says what each leads to."""


class ModelError(BeaError):
    """A failed call. `fault` tells the pool what to do.

    outage: unreachable, overloaded or cut off; rest briefly.
    rate_limit: rest for `retry_after` seconds.
    key: a missing or dead key, or no credit; rest long and tell the owner.
    overflow: too long; shrink the request, to `context_tokens` if the provider named them.
    mistake: the model wrote a call that the provider rejected; tell it and ask again.
    no_tools: the server or the model takes no tools; ask again as plain chat.
    no_images: it takes no pictures; ask again with their descriptions.
    refused: any other rejection. `model_gone` says that the provider does not serve this model.

    `tokens_per_minute` is the plan's allowance, if a rate limit or an overflow named one.
    """

    def __init__(
        self,
        fault: Fault,
        message: str,
        *,
        retry_after: float | None = None,
        context_tokens: int | None = None,
        tokens_per_minute: int | None = None,
        model_gone: bool = False,
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after = retry_after
        self.context_tokens = context_tokens
        self.tokens_per_minute = tokens_per_minute
        self.model_gone = model_gone


@frozen
class ModelInfo:
    """What a model can do."""

    context_tokens: int | None = None
    """Input and output together. None if unknown: the pool then learns it from the first overflow."""
    images: bool = False
    plain_chat: bool = False
    """It is too small for her frame and tools, or calls none. Her turns then reach it through `Model.write`."""


_progress_listener: ContextVar[Callable[[], None] | None] = ContextVar("progress_listener", default=None)


def still_writing() -> None:
    """Call it within `complete` or `write` for each piece that no callback gets, such as reasoning.

    The pool moves on from a model that seems silent. It raises ModelError once the reply has grown too large.
    """
    if listener := _progress_listener.get():
        listener()


class Model(ABC):
    """One model of one provider. It makes one attempt per call: retries belong to the pool."""

    async def prepare(self) -> ModelInfo:
        """Get ready, without a paid call. It may take long, and is called again if it raises."""
        return ModelInfo()

    async def warm(self, request: Request) -> None:  # noqa: B027
        """Read the start of the next request ahead of time, where that is free."""

    @abstractmethod
    async def complete(self, request: Request, on_delta: OnDelta) -> Reply:
        """Answer, awaiting `on_delta` with each piece of each call as it is written."""

    async def write(self, request: Request, on_text: OnText) -> Reply:
        """Answer a request that has no tools, awaiting `on_text` with the text. Override it to stream."""

        async def ignore(delta: CallDelta) -> None:
            """No call is expected."""

        reply = await self.complete(request, ignore)
        await on_text(reply.text)
        return reply

    def price(self, usage: Usage) -> float | None:
        """Dollars for this usage: 0 if the model is free, None if unknown. It must not block."""
        return None


@frozen
class Provider:
    """The first half of `provider:model`."""

    name: str
    open: Callable[[str], Model]
    """Makes the model of that name, cheaply."""
    default_model: str = ""
    """What `provider:` with no model stands for."""
    ready: bool = False
    """It has its key or address, so she may choose it when no pool is set."""
    last_resort: bool = False
    """Choose it only if no other provider is ready."""
    successors: tuple[str, ...] = ()
    """What takes the default's place once it is gone, best first. None, if the owner chose the default."""
    vision_model: str = ""
    """A model that describes pictures, for when no model of her pools takes any."""
