"""A model that does what the test says."""

import inspect
import json
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Union

from bea._contract.events import new_id
from bea._contract.text import estimate_tokens
from bea.llm import CallDelta, Model, ModelError, ModelInfo, OnDelta, Reply, Request, ToolCall, Usage

Answer = Union[ToolCall, Sequence[ToolCall], str, Reply, Exception, Callable[[Request], "Answer | Awaitable[Answer]"]]  # noqa: UP007
"""One step of a `ScriptedModel`'s script."""

_CHUNK = 7


def call(tool: str, /, **arguments: Any) -> ToolCall:
    """A scripted answer that calls that tool."""
    return ToolCall(f"call_{new_id()}", tool, json.dumps(arguments, ensure_ascii=False))


def speak(message: str, mood: str = "neutral") -> ToolCall:
    """A scripted answer that she says aloud."""
    return call("speak", mood=mood, message=message)


def send(conversation: str, text: str, **more: Any) -> ToolCall:
    """A scripted answer that she writes in that conversation."""
    return call("send_message", conversation=conversation, text=text, **more)


def text_of(request: Request) -> str:
    """All that the model is given to read, but for its tools."""
    messages = (message.text + "".join(call.arguments for call in message.calls) for message in request.messages)
    return "\n".join([request.system, *messages, request.briefing])


class ScriptedModel(Model):
    """Gives its answers in order, streamed in small pieces, and keeps the requests.

    An answer is a call, a list of calls, plain text, an error to raise, or a function of the request
    (async, if it likes) that returns one of these.

    Attributes:
        otherwise: the answer when the script has run out. By default she stays silent, and a background
            call gets its own text back, so that whatever it was shown turns up in what is made of it.
        context_tokens: it refuses a longer request, as a provider would.
        usd: the price of each call, or None for unknown.
    """

    def __init__(
        self,
        *answers: Answer,
        otherwise: Answer | None = None,
        context_tokens: int | None = None,
        images: bool = False,
        usd: float | None = 0.0,
    ) -> None:
        self.requests: list[Request] = []
        self.otherwise = otherwise
        self.context_tokens = context_tokens
        self.usd = usd
        self._images = images
        self._script = deque(answers)

    def will(self, *answers: Answer) -> None:
        """Add to the script, an answer a step."""
        self._script.extend(answers)

    @property
    def last(self) -> str:
        """The text of the latest request."""
        return text_of(self.requests[-1])

    async def prepare(self) -> ModelInfo:
        """Report the context size and the use of images that the test chose."""
        return ModelInfo(self.context_tokens, self._images)

    async def complete(self, request: Request, on_delta: OnDelta) -> Reply:
        """Keep the request, and stream the next answer of the script."""
        self.requests.append(request)
        tools = "".join(tool.name + tool.description + json.dumps(tool.parameters) for tool in request.tools)
        tokens = estimate_tokens(tools + text_of(request))
        if self.context_tokens and tokens > self.context_tokens:
            raise ModelError("overflow", f"{tokens} tokens are more than {self.context_tokens}.")
        reply = await self._next(request)
        for index, each in enumerate(reply.calls):
            for start in range(0, len(each.arguments), _CHUNK):
                await on_delta(CallDelta(index, each.name, each.arguments[start : start + _CHUNK]))
        written = estimate_tokens(reply.text + "".join(each.arguments for each in reply.calls))
        return Reply(reply.text, reply.calls, reply.usage or Usage(tokens, written), reply.opaque, reply.truncated)

    def price(self, usage: Usage) -> float | None:
        """The same for every call: `usd`."""
        return self.usd

    async def _next(self, request: Request) -> Reply:
        answer: Any = self._script.popleft() if self._script else self.otherwise
        while callable(answer):
            answer = answer(request)
            if inspect.isawaitable(answer):
                answer = await answer
        if answer is None:
            answer = call("stay_silent") if request.tools else request.messages[-1].text[-request.max_tokens :]
        if isinstance(answer, Exception):
            raise answer
        if isinstance(answer, Reply):
            return answer
        if isinstance(answer, str):
            return Reply(answer)
        return Reply(calls=(answer,) if isinstance(answer, ToolCall) else tuple(answer))
