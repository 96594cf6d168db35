"""OpenAI's Responses API. Nothing is stored there: reasoning travels with the window, encrypted."""

import hashlib

from bea.llm import Message, ModelError, Request, Usage
from bea_providers.faults import ProviderError
from bea_providers.wires.transcript import Json, data_url, only
from bea_providers.wires.wire import ABOUT_REASONING, Draft, Option, Wire, as_text, count


class ResponsesWire(Wire):
    """Speaks OpenAI's Responses API."""

    path = "responses"
    by_sdk = True
    messages_field = "input"
    text_type = "input_text"

    def first_options(self) -> list[Option]:
        efforts = self.account.efforts(self.model)
        return [
            Option(r"encrypted.content|\binclude\b", [{"include": ["reasoning.encrypted_content"]}, {}]),
            Option(ABOUT_REASONING, [{"reasoning": {"effort": e}} if e else {} for e in efforts]),
            Option(r"\bstore\b", [{"store": False}, {}]),
            Option(r"\bstream(ing)?\b", [{}, {"stream": False}]),  # some models, to unverified organisations
        ]

    def head(self, request: Request) -> Json:
        head: Json = {"max_output_tokens": request.max_tokens}
        if self.account.quirks.keys_cache:
            head["prompt_cache_key"] = hashlib.sha256(request.system.encode(errors="replace")).hexdigest()[:32]
        if request.tools:
            head["tools"] = [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": dict(tool.parameters),
                    "strict": False,  # the default would make every optional argument required
                }
                for tool in request.tools
            ]
        return head

    def render(self, message: Message) -> list[Json]:
        if message.role == "tool":
            return [{"type": "function_call_output", "call_id": message.call_id, "output": message.text}]
        if message.images:
            images = [{"type": "input_image", "image_url": data_url(i), "detail": "auto"} for i in message.images]
            return [{"role": message.role, "content": [{"type": "input_text", "text": message.text}, *images]}]
        reasoning = (message.opaque or {}).get("reasoning", [])
        calls = [
            {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
            # An item's id ties it to the reasoning before it, and is an error without that.
            | only(call.opaque if reasoning else None, "id")
            for call in message.calls
        ]
        text = [{"role": message.role, "content": message.text}] if message.text else []
        return [*text, *reasoning, *calls] if calls else text

    async def read(self, event: Json, draft: Draft) -> None:
        place = event.get("output_index")
        match event.get("type"):
            case "response.output_item.added" if event["item"].get("type") == "function_call":
                draft.start(place, event["item"].get("call_id"), event["item"].get("name", ""))
            case "response.function_call_arguments.delta" if place in draft.slots:
                await draft.write(draft.slots[place], event.get("delta"))
            case "response.output_text.delta" | "response.refusal.delta":
                draft.text += event.get("delta") or ""
            case "response.output_item.done":
                await _read_item(place, event["item"], draft)
            case "response.completed" | "response.incomplete" | "response.failed":
                await _read_end(event["response"], draft)
            case "error":
                raise ProviderError(event)
            case None if "output" in event:
                await _read_end(event, draft)


async def _read_item(place: object, item: Json, draft: Draft) -> None:
    """A finished item, of which all, some or nothing has been streamed."""
    if item.get("type") == "function_call":
        call = draft.slots.get(place) or draft.start(place, item.get("call_id"), item.get("name", ""))
        arguments = as_text(item.get("arguments") or "")
        if arguments.startswith(call.arguments):
            await draft.write(call, arguments[len(call.arguments) :])
        call.opaque = {"id": item["id"]} if item.get("id") and draft.opaque else None
    elif item.get("type") == "reasoning" and item.get("encrypted_content"):
        kept = only(item, "type", "id", "summary", "encrypted_content")
        others = [other for other in draft.opaque.get("reasoning", ()) if other.get("id") != item.get("id")]
        draft.opaque["reasoning"] = [*others, kept]
    elif item.get("type") == "message" and not draft.text:
        draft.text = "".join(part.get("text") or "" for part in item.get("content") or ())


async def _read_end(response: Json, draft: Draft) -> None:
    if response.get("error") or response.get("status") == "failed":
        raise ProviderError(response.get("error"))
    reason = (response.get("incomplete_details") or {}).get("reason")
    if reason == "content_filter":
        raise ModelError("refused", "The provider's content filter stopped the answer.", retry_after=1)
    if not draft.calls:
        for place, item in enumerate(response.get("output") or ()):
            await _read_item(place, item, draft)
    usage = response.get("usage") or {}
    if count(usage, "input_tokens"):
        draft.usage = Usage(
            count(usage, "input_tokens"),
            count(usage, "output_tokens"),
            count(usage, "input_tokens_details", "cached_tokens"),
            count(usage, "input_tokens_details", "cache_write_tokens"),
            usage["cost"] if isinstance(usage.get("cost"), int | float) else None,
        )
    draft.finished = True
    draft.truncated = bool(reason) or response.get("status") == "incomplete"
