"""Finding the models that Ollama and LM Studio serve on this machine."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

import httpx2

_ASK_SECONDS = 1.5
_MOST_MODELS = 8
_DOWN_OR_ANOTHER_PROGRAM = (httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError, TypeError)

_Lister = Callable[[httpx2.AsyncClient, str], Awaitable[list[str]]]


async def served_models(servers: Sequence[str]) -> dict[str, str]:
    """Return each chat model as `local:name`, with its server's address."""
    return await _gather(servers, [_of_any_server])


async def models_that_call_tools(servers: Sequence[str]) -> dict[str, str]:
    """Return only those that their server says can call tools."""
    return await _gather(servers, [_of_ollama, _of_lm_studio])


async def _gather(servers: Sequence[str], listers: Sequence[_Lister]) -> dict[str, str]:
    found: dict[str, str] = {}
    async with httpx2.AsyncClient(timeout=_ASK_SECONDS, trust_env=False) as http:
        for url in servers:
            for list_models in listers:
                with suppress(*_DOWN_OR_ANOTHER_PROGRAM):
                    names = await list_models(http, url.rstrip("/"))
                    found |= {f"local:{name}": url for name in names[:_MOST_MODELS]}
    return found


async def _of_any_server(http: httpx2.AsyncClient, url: str) -> list[str]:
    listing = await http.get(f"{url}/models")
    names = [str(model["id"]) for model in listing.json()["data"]]
    return [name for name in names if "embed" not in name]


async def _of_ollama(http: httpx2.AsyncClient, url: str) -> list[str]:
    address = url.removesuffix("/v1")
    listing = await http.get(f"{address}/api/tags")
    names = []
    for model in listing.json()["models"][: _MOST_MODELS * 4]:
        shown = await http.post(f"{address}/api/show", json={"model": model["name"]})
        is_in_the_cloud = model.get("remote_host")
        if "tools" in shown.json().get("capabilities", ()) and not is_in_the_cloud:
            names.append(model["name"])
    return names


async def _of_lm_studio(http: httpx2.AsyncClient, url: str) -> list[str]:
    listing = await http.get(f"{url.removesuffix('/v1')}/api/v0/models")
    loaded_first = sorted(listing.json()["data"], key=lambda model: model.get("state") != "loaded")
    return [model["id"] for model in loaded_first if "tool_use" in model.get("capabilities", ())]
