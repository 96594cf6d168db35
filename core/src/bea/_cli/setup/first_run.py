"""Before her first download: offering a model that is running on this machine already."""

import logging
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from bea._cli.setup.interview import Interview, say
from bea._cli.setup.model import LOCAL_SERVERS
from bea._core.host.engine import Engine
from bea.llm import Provider

if TYPE_CHECKING:
    import httpx

log = logging.getLogger("bea")
_ASK_SECONDS = 1.0
_MOST_MODELS = 8
_HER_OWN = "embedded"


async def offer_running_model(engine: Engine, servers: Sequence[str] = LOCAL_SERVERS) -> None:
    """It blocks while it asks, which holds up nothing: she is not awake yet."""
    if not await _would_fall_back_on_first_run(engine):
        return
    found = await models_that_call_tools(servers)
    if not found:
        return
    best = next(iter(found))
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        log.info("%s is running at %s. To use it, run `bea setup`.", best, found[best])
        return
    options = {spec: f"running at {url}" for spec, url in found.items()} | {_HER_OWN: "a small one, to be downloaded"}
    chosen = Interview({}, interactive=True).choose("Which model does she think with?", options, best)
    if chosen != _HER_OWN:
        await engine.owner.save({"models.mind": [chosen], "skills.providers.local_base_url": found[chosen]})
        say("Saved. `bea setup` changes it.\n")


async def models_that_call_tools(servers: Sequence[str]) -> dict[str, str]:
    """Of Ollama and LM Studio, as `local:name`, each with its server's address."""
    import httpx

    found: dict[str, str] = {}
    async with httpx.AsyncClient(timeout=_ASK_SECONDS, trust_env=False) as http:
        for url in servers:
            for list_models in (_of_ollama, _of_lm_studio):
                with suppress(httpx.HTTPError, ValueError, LookupError, TypeError):  # it is down, or another program
                    names = await list_models(http, url.removesuffix("/v1"))
                    found |= {f"local:{name}": url for name in names[:_MOST_MODELS]}
    return found


async def _would_fall_back_on_first_run(engine: Engine) -> bool:
    config = engine.config.core
    if config.models.mind or config.llm_provider or await engine.journal.reader.read(types=["started"], limit=1):
        return False
    await engine.supervisor.settled("models")
    providers = await engine.dispatcher.gather("models", Provider)
    return all(provider.last_resort for _, provider in providers if provider.ready)


async def _of_ollama(http: "httpx.AsyncClient", address: str) -> list[str]:
    names = []
    for model in (await http.get(f"{address}/api/tags")).json()["models"][: _MOST_MODELS * 4]:
        shown = (await http.post(f"{address}/api/show", json={"model": model["name"]})).json()
        if "tools" in shown.get("capabilities", ()) and not model.get("remote_host"):  # a cloud model is not local
            names.append(model["name"])
    return names


async def _of_lm_studio(http: "httpx.AsyncClient", address: str) -> list[str]:
    models = (await http.get(f"{address}/api/v0/models")).json()["data"]
    loaded_first = sorted(models, key=lambda model: model.get("state") != "loaded")
    return [model["id"] for model in loaded_first if "tool_use" in model.get("capabilities", ())]
