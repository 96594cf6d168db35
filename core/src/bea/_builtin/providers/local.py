"""Finding out which program serves a local model, and how much context it has."""

from typing import Any
from urllib.parse import quote

from bea._builtin.providers.endpoint import Endpoint
from bea._builtin.providers.wires.chat import ChatWire
from bea._builtin.providers.wires.ollama import OllamaWire
from bea._builtin.providers.wires.wire import Wire
from bea.llm import ModelError, ModelInfo

OLLAMA_PORT = 11434
_OLLAMA_CONTEXT_TOKENS = 16_384


async def examine(endpoint: Endpoint, model: str) -> tuple[Wire, ModelInfo]:
    await endpoint.open(sdk=False)
    account = endpoint.account
    if "version" in await endpoint.ask("/api/version"):
        return _ollama(endpoint, model, await endpoint.ask("/api/show", {"model": model}))
    studio = await endpoint.ask(f"/api/v0/models/{quote(model)}")
    sizes = [size for size in (account.context_tokens, studio.get("loaded_context_length")) if size]
    return ChatWire(account, model), ModelInfo(min(sizes, default=None), studio.get("type") != "llm")


def _ollama(endpoint: Endpoint, model: str, shown: dict[str, Any]) -> tuple[Wire, ModelInfo]:
    if "not found" in str(shown.get("error")) and model in str(shown["error"]):
        raise ModelError("refused", f"Ollama does not have it. Run: ollama pull {model}")
    facts, able = shown.get("model_info") or {}, shown.get("capabilities") or ()
    wanted = endpoint.account.context_tokens or _OLLAMA_CONTEXT_TOKENS
    context = min(wanted, facts.get(f"{facts.get('general.architecture')}.context_length") or wanted)
    wire = OllamaWire(endpoint.account, model, context, thinks="thinking" in able)
    return wire, ModelInfo(context, "vision" in able)
