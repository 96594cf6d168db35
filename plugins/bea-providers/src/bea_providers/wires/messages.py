"""Anthropic's Messages API, with cache breakpoints."""

import json
from itertools import groupby
from operator import itemgetter

from bea.llm import Message, ModelError, Request, Usage
from bea_providers.wires.caching import ANTHROPIC_MARK, breakpoints
from bea_providers.wires.transcript import Json, encode, in_base64
from bea_providers.wires.wire import ABOUT_REASONING, Draft, Extra, Option, Wire, count

_CACHED_END = b"," + encode(ANTHROPIC_MARK)[1:]


class MessagesWire(Wire):
    """Speaks Anthropic's Messages API."""

    path = "messages"

    def first_options(self) -> list[Option]:
        forms: dict[str, Json] = {
            "": {},
            "none": {"thinking": {"type": "disabled"}},
            "between_tools": {"thinking": {"type": "between_tools"}},  # the least, where it cannot be disabled
        }
        efforts = [
            forms.get(effort, {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort}})
            for effort in self.account.efforts(self.model)
        ]
        return [Option(f"{ABOUT_REASONING}|output_config", efforts)]

    def head(self, request: Request) -> Json:
        head: Json = {"max_tokens": request.max_tokens}
        if request.tools:
            # Without it each argument is held back until it is whole, so her speech would not stream.
            eager = {"eager_input_streaming": True} if Extra.EAGER_ARGUMENTS in self.extras else {}
            head["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": dict(tool.parameters), **eager}
                for tool in request.tools
            ]
        if request.system.strip():
            head["system"] = [{"type": "text", "text": request.system, **ANTHROPIC_MARK}]
        return head

    def messages(self, request: Request) -> list[bytes]:
        """Pieces are content blocks here. Neighbours of one role share a message, as results must."""
        pieces = self.transcript.pieces(request.messages)
        for end in breakpoints(request):
            if pieces[end]:
                pieces[end] = pieces[end][:-1] + _CACHED_END
        roles = [b"assistant" if message.role == "assistant" else b"user" for message in request.messages]
        blocks = [*zip(roles, pieces, strict=True), (b"user", encode(_text(request.briefing))[1:-1])]
        return [
            b'{"role":"%b","content":[%b]}' % (role, b",".join([piece for _, piece in run]))
            for role, run in groupby(filter(itemgetter(1), blocks), key=itemgetter(0))
        ]

    def render(self, message: Message) -> list[Json]:
        if message.role == "tool":
            return [{"type": "tool_result", "tool_use_id": message.call_id, "content": message.text}]
        images = (
            {"type": "image", "source": {"type": "base64", "media_type": i.media_type, "data": in_base64(i)}}
            for i in message.images
        )
        calls = (
            {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)}
            for call in message.calls
        )
        return [*(message.opaque or {}).get("thinking", ()), *images, *_text(message.text), *calls]

    async def read(self, event: Json, draft: Draft) -> None:
        match event.get("type"):
            case "message_start":
                _read_usage(event["message"].get("usage"), draft)
            case "content_block_start":
                await _read_block(event.get("index"), event["content_block"], draft)
            case "content_block_delta":
                await _read_delta(event.get("index"), event["delta"], draft)
            case "message_delta":
                _read_usage(event.get("usage"), draft)
                _read_stop(event["delta"].get("stop_reason"), draft)
            case "message" | None if "content" in event:
                for place, block in enumerate(event["content"]):
                    await _read_block(place, block, draft)
                _read_usage(event.get("usage"), draft)
                _read_stop(event.get("stop_reason") or "end_turn", draft)


def _text(text: str) -> list[Json]:
    """A blank block is an error."""
    return [{"type": "text", "text": text}] if text.strip() else []


async def _read_block(place: object, block: Json, draft: Draft) -> None:
    match block.get("type"):
        case "text":
            draft.text += block.get("text") or ""
        case "tool_use":
            await draft.write(draft.start(place, block.get("id"), block["name"]), block.get("input") or None)
        case "thinking" | "redacted_thinking":
            draft.opaque.setdefault("thinking", []).append(block)


async def _read_delta(place: object, delta: Json, draft: Draft) -> None:
    match delta.get("type"):
        case "text_delta":
            draft.text += delta["text"]
        case "input_json_delta" if place in draft.slots:
            await draft.write(draft.slots[place], delta["partial_json"])
        case "thinking_delta" | "signature_delta" as kind if draft.opaque:
            block, name = draft.opaque["thinking"][-1], kind.removesuffix("_delta")
            block[name] = (block.get(name) or "") + delta[name]


def _read_stop(reason: str | None, draft: Draft) -> None:
    if reason == "refusal":
        raise ModelError("refused", "The provider's content filter stopped the answer.", retry_after=1)
    draft.finished |= bool(reason)
    draft.truncated |= reason in ("max_tokens", "model_context_window_exceeded")


def _read_usage(usage: Json | None, draft: Draft) -> None:
    """Counts are running totals, and `input_tokens` leaves out what the cache read or wrote."""
    before = draft.usage or Usage()
    read = count(usage, "cache_read_input_tokens") or before.cached_tokens
    written = count(usage, "cache_creation_input_tokens") or before.cache_write_tokens
    fresh = count(usage, "input_tokens") or before.input_tokens - before.cached_tokens - before.cache_write_tokens
    output = count(usage, "output_tokens") or before.output_tokens
    if fresh + read + written + output:
        draft.usage = Usage(fresh + read + written, output, read, written)
