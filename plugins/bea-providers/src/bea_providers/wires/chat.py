"""OpenAI's chat completions, as OpenRouter, Groq, Google, LM Studio and many more speak them."""

import json
import re
from typing import Any

from bea.llm import Message, ModelError, Request, Usage
from bea_providers.faults import ProviderError
from bea_providers.wires.caching import ANTHROPIC_MARK
from bea_providers.wires.transcript import Json, data_url, only
from bea_providers.wires.wire import (
    ABOUT_REASONING,
    OUTPUT_CAP,
    Draft,
    DraftCall,
    Extra,
    Option,
    Wire,
    as_text,
    count,
    function_tools,
)

_UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}
_GROWING = ("text", "summary", "data")


class ChatWire(Wire):
    """Speaks chat completions, and reads the many shapes in which servers stream them."""

    path = "chat/completions"
    by_sdk = True

    def first_options(self) -> list[Option]:
        quirks = self.account.quirks
        efforts = [self._effort_fields(effort) for effort in self.account.efforts(self.model)]
        return [
            Option("stream_options|include_usage", [{"stream_options": {"include_usage": True}}, {}]),
            Option("max_completion_tokens", [{name: OUTPUT_CAP} for name in quirks.output_caps]),
            Option(ABOUT_REASONING, efforts),
            Option(r"\bstream(ing)?\b", [{}, {"stream": False}]),
        ]

    def _effort_fields(self, effort: str) -> Json:
        if not effort:
            return {}
        return {"reasoning": {"effort": effort}} if self.account.quirks.nests_effort else {"reasoning_effort": effort}

    def head(self, request: Request) -> Json:
        head = function_tools(request)
        if request.temperature is not None and Extra.TEMPERATURE in self.extras:
            head["temperature"] = request.temperature
        if request.schema and Extra.SCHEMA in self.extras:
            head["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": request.schema},
            }
        if self._is_claude and Extra.EAGER_ARGUMENTS in self.extras:  # OpenRouter passes it on
            for tool in head.get("tools", ()):
                tool["eager_input_streaming"] = True
        return head

    @property
    def _is_claude(self) -> bool:
        return bool(re.search(self.account.quirks.marks_cache, self.model))

    def cache_mark(self) -> Json | None:
        return ANTHROPIC_MARK if self._is_claude else super().cache_mark()

    def render(self, message: Message) -> list[Json]:
        if message.role == "tool":
            return [{"role": "tool", "tool_call_id": message.call_id, "content": message.text}]
        if message.images:
            images = [{"type": "image_url", "image_url": {"url": data_url(i)}} for i in message.images]
            return [{"role": message.role, "content": [{"type": "text", "text": message.text}, *images]}]
        if not message.calls:
            return [{"role": message.role, "content": message.text}] if message.text else []
        calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            | only(c.opaque, "extra_content")
            for c in message.calls
        ]
        if self.account.quirks.signs_calls and not message.calls[0].opaque:
            calls[0] |= _UNSIGNED
        return [
            {
                "role": "assistant",
                "content": message.text or None,
                "tool_calls": calls,
                **only(message.opaque, *self.account.quirks.wants_back),
            }
        ]

    async def read(self, event: Json, draft: Draft) -> None:
        groq = event.get("x_groq") or {}
        if usage := event.get("usage") or groq.get("usage"):
            draft.usage = _usage(usage) or draft.usage
        if groq.get("error"):
            raise ProviderError(groq)
        for choice in (event.get("choices") or ())[:1]:
            whole = not choice.get("delta") and bool(choice.get("message"))
            if not whole:
                await self._read_delta(choice.get("delta") or {}, draft, whole=False)
            elif not draft.begun:  # some servers end a stream by repeating all of it
                await self._read_delta(choice["message"], draft, whole=True)
            reason = str(choice.get("finish_reason") or "").lower()
            if choice.get("error") or reason == "error" or "malformed" in reason:
                raise ProviderError(choice.get("error") or choice.get("native_finish_reason") or reason)
            if reason.startswith("content_filter"):
                raise ModelError("refused", "The provider's content filter stopped the answer.", retry_after=1)
            draft.finished |= whole or bool(reason)
            draft.truncated |= reason in ("length", "max_tokens")

    async def _read_delta(self, delta: Json, draft: Draft, *, whole: bool) -> None:
        content = delta.get("content") or delta.get("refusal") or ""
        draft.text += content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
        wanted = self.account.quirks.wants_back
        thought = delta.get("reasoning_content")
        if thought and "reasoning_content" in wanted:
            draft.opaque["reasoning_content"] = draft.opaque.get("reasoning_content", "") + thought
        if "reasoning_details" in wanted:
            for fragment in delta.get("reasoning_details") or ():
                _merge(draft.opaque.setdefault("reasoning_details", []), fragment)
        for piece in delta.get("tool_calls") or ():
            function = piece.get("function") or {}
            name, arguments = function.get("name") or "", function.get("arguments")
            call = draft.start(None, piece.get("id")) if whole else _call_of(piece, name, arguments, draft)
            # A name comes in pieces, or whole with every piece of the arguments.
            call.name = name if name.startswith(call.name) else call.name + name
            if piece.get("extra_content"):
                call.opaque = {"extra_content": piece["extra_content"]}
            await draft.write(call, arguments)
        if delta.get("extra_content") and draft.calls and not draft.calls[0].opaque:
            draft.calls[0].opaque = {"extra_content": delta["extra_content"]}


class LlamaCppWire(ChatWire):
    """llama.cpp's server leaves it to the chat template whether a model reasons, and many do unless told not to."""

    def head(self, request: Request) -> Json:
        head = super().head(request)
        if self.account.reasoning == "off":
            head["chat_template_kwargs"] = {"enable_thinking": False}
        return head


def _call_of(piece: Json, name: str, arguments: Any, draft: Draft) -> DraftCall:
    """The call that this piece belongs to: by its id, else its index, else the last one."""
    id_, index = piece.get("id"), piece.get("index")
    call = draft.slots.get(index) if index is not None else next(reversed(draft.calls), None)
    if id_ and call and call.id != id_:
        known = next((other for other in draft.calls if other.id == id_), None)
        # A few servers make up a new id for every piece, and a few send the id late.
        goes_on = not name and index is not None and not _is_whole(call.arguments)
        awaits_id = not (call.id or call.arguments)
        if known or not (goes_on or awaits_id):
            call = known
    if call and name and call.name and _is_whole(call.arguments):
        # Google sends parallel calls under one index, and once did with no ids.
        opens_arguments = arguments is not None and as_text(arguments).lstrip().startswith("{")
        names_another = not arguments and (name != call.name or not id_)
        if opens_arguments or names_another:
            call = None
    call = call or draft.start(index, id_)
    call.id = call.id or id_ or ""
    return call


def _is_whole(arguments: str) -> bool:
    try:
        return arguments.rstrip().endswith("}") and json.loads(arguments) is not None
    except ValueError:
        return False


def _merge(details: list[Json], fragment: Json) -> None:
    """Anthropic checks the signature against the whole thought, so fragments may not go back as they came."""
    same = (d for d in details if all(d.get(k) == fragment.get(k) for k in ("index", "type")))
    detail = next(same, None)
    if detail is None or fragment.get("type") == "reasoning.encrypted":  # those arrive whole
        details.append(dict(fragment))
        return
    for name, value in fragment.items():
        if value:
            earlier = detail.get(name) or ""
            detail[name] = earlier + value if name in _GROWING else value


def _usage(usage: Json) -> Usage | None:
    prompt = count(usage, "prompt_tokens")
    # Google counts thinking in the total alone.
    output = max(count(usage, "completion_tokens"), count(usage, "total_tokens") - prompt)
    cost = usage.get("cost")
    if not prompt and not output:
        return None  # zeros are a server's way of not counting
    if isinstance(cost, int | float) and usage.get("is_byok"):  # then `cost` is only OpenRouter's fee
        cost += (usage.get("cost_details") or {}).get("upstream_inference_cost") or 0
    return Usage(
        prompt,
        output,
        count(usage, "prompt_tokens_details", "cached_tokens") or count(usage, "prompt_cache_hit_tokens"),
        count(usage, "prompt_tokens_details", "cache_write_tokens"),
        float(cost) if isinstance(cost, int | float) else None,
    )
