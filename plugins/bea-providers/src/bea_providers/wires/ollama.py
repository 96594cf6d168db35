"""Ollama's own API. Its OpenAI one cannot set the context size, and silently drops what does not fit."""

import json

from bea.llm import Message, Request, Usage
from bea_providers.profiles import Account
from bea_providers.wires.transcript import Json, in_base64
from bea_providers.wires.wire import Draft, Extra, Option, Wire, count, function_tools


class OllamaWire(Wire):
    """Speaks Ollama's own chat API, with truncation off."""

    path = "/api/chat"

    def __init__(self, account: Account, model: str, context_tokens: int, *, thinks: bool) -> None:
        self._context_tokens = context_tokens
        self._thinks = thinks
        self._tool_names: dict[str, str] = {}
        super().__init__(account, model)

    def first_options(self) -> list[Option]:
        reasoning = self.account.reasoning
        if not self._thinks or reasoning == "auto":
            return []
        if reasoning == "off":  # gpt-oss cannot stop thinking, and ignores False
            return [Option("think", [{"think": "low" if "gpt-oss" in self.model else False}, {}])]
        return [Option("think", [{"think": reasoning}, {"think": True}, {}])]

    def head(self, request: Request) -> Json:
        minutes = self.account.keep_loaded_minutes
        keep_alive = {"keep_alive": f"{minutes}m"} if minutes else {}  # Ollama's own default is five minutes
        options: Json = {"num_ctx": self._context_tokens, "num_predict": request.max_tokens}
        if request.temperature is not None:
            options["temperature"] = request.temperature
        grammar = {"format": request.schema} if request.schema and Extra.SCHEMA in self.extras else {}
        return {
            **keep_alive,
            **grammar,
            "options": options,
            "truncate": False,
            "shift": False,
            **function_tools(request),
        }

    def render(self, message: Message) -> list[Json]:
        rendered: Json = {"role": message.role, "content": message.text}
        if message.images:
            rendered["images"] = [in_base64(image) for image in message.images]
        if message.calls:
            # Templates label a result with its tool's name. Results are rendered right after their calls.
            self._tool_names = {call.id: call.name for call in message.calls}
            rendered["tool_calls"] = [
                {"id": call.id, "function": {"name": call.name, "arguments": json.loads(call.arguments)}}
                for call in message.calls
            ]
        if message.role == "tool":
            rendered |= {
                "tool_call_id": message.call_id,
                "tool_name": self._tool_names.get(message.call_id, ""),
            }
        return [rendered]

    async def read(self, event: Json, draft: Draft) -> None:
        message = event.get("message") or {}
        draft.text += message.get("content") or ""
        for call in message.get("tool_calls") or ():  # each arrives whole
            function = call["function"]
            await draft.write(draft.start(None, call.get("id"), function["name"]), function.get("arguments"))
        if event.get("done"):
            draft.finished = True
            draft.truncated = event.get("done_reason") == "length"
            if count(event, "prompt_eval_count"):
                draft.usage = Usage(count(event, "prompt_eval_count"), count(event, "eval_count"))
