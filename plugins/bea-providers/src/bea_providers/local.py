"""Finding out which program serves a local model, and what the model can take."""

from typing import Any
from urllib.parse import quote

from attrs import frozen

from bea.llm import ModelError, ModelInfo
from bea_providers.endpoint import Endpoint
from bea_providers.faults import ProviderError
from bea_providers.wires.chat import ChatWire, LlamaCppWire
from bea_providers.wires.ollama import OllamaWire
from bea_providers.wires.wire import Wire

OLLAMA_PORT = 11434
_OLLAMA_CONTEXT_TOKENS = 16_384
_SMALL_BELOW_PARAMETERS = 6_000_000_000


@frozen
class ServedModel:
    """How to speak to a model, and what it can take."""

    wire: Wire
    info: ModelInfo


async def examine(endpoint: Endpoint, model: str) -> ServedModel:
    """Ask whether the server is Ollama or llama.cpp. Any other is taken for LM Studio."""
    account = endpoint.account
    if "version" in await endpoint.ask("/api/version"):
        return _ollama(endpoint, model, await endpoint.ask("/api/show", {"model": model}))
    if llama_cpp := await examine_llama_cpp(endpoint, model):
        return llama_cpp
    studio = await endpoint.ask(f"/api/v0/models/{quote(model)}")
    sizes = [size for size in (account.context_tokens, studio.get("loaded_context_length")) if size]
    info = ModelInfo(min(sizes, default=None), images=studio.get("type") != "llm")
    return ServedModel(ChatWire(account, model), info)


async def examine_llama_cpp(endpoint: Endpoint, model: str) -> ServedModel | None:
    """Return None if the server is another program."""
    try:
        properties = await endpoint.ask("/props")
    except ProviderError as error:
        if "loading model" in error.text:
            raise error.classified(endpoint.account) from None
        return None  # a gateway, which need not know that page
    if "default_generation_settings" not in properties:
        return None
    served = (await endpoint.ask("/v1/models")).get("data") or [{}]
    parameters = (served[0].get("meta") or {}).get("n_params")
    calls_tools = (properties.get("chat_template_caps") or {}).get("supports_tool_calls", True)
    info = ModelInfo(
        properties["default_generation_settings"].get("n_ctx") or None,
        (properties.get("modalities") or {}).get("vision", False),
        plain_chat=not calls_tools or _is_small(parameters),
    )
    return ServedModel(LlamaCppWire(endpoint.account, model), info)


def _ollama(endpoint: Endpoint, model: str, shown: dict[str, Any]) -> ServedModel:
    if "not found" in str(shown.get("error")) and model in str(shown["error"]):
        raise ModelError("refused", f"Ollama does not have it. Run: ollama pull {model}")
    facts = shown.get("model_info") or {}
    capabilities = shown.get("capabilities") or ()
    wanted = endpoint.account.context_tokens or _OLLAMA_CONTEXT_TOKENS
    context = min(wanted, facts.get(f"{facts.get('general.architecture')}.context_length") or wanted)
    lacks_tools = bool(capabilities) and "tools" not in capabilities  # an old Ollama lists nothing
    parameters = facts.get("general.parameter_count")
    wire = OllamaWire(endpoint.account, model, context, thinks="thinking" in capabilities)
    info = ModelInfo(context, images="vision" in capabilities, plain_chat=lacks_tools or _is_small(parameters))
    return ServedModel(wire, info)


def _is_small(parameters: object) -> bool:
    return isinstance(parameters, int) and 0 < parameters < _SMALL_BELOW_PARAMETERS
