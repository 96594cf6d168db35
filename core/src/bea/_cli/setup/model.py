"""Choosing her model, and trying it before it is saved."""

from collections.abc import Sequence
from typing import Any

from bea._cli.setup.interview import Interview, passed, say
from bea._contract.errors import BeaError, ConfigError
from bea._core.host.engine import Engine
from bea.llm import Provider

LOCAL_SERVERS = ("http://localhost:11434/v1", "http://localhost:1234/v1")  # Ollama's and LM Studio's
_SETTINGS = "skills.providers"
_MAX_LISTED = 8


async def choose_model(
    engine: Engine, interview: Interview, wanted: str | None, servers: Sequence[str], *, only_local: bool
) -> dict[str, Any]:
    current = await engine.pools.specs("mind")
    providers = {provider.name: provider for _, provider in await engine.dispatcher.gather("models", Provider)}
    found = {} if wanted else await _local_models(servers)
    options = dict.fromkeys(current[:1], "as now") | {spec: f"running at {url}" for spec, url in found.items()}
    options |= {name: options.get(name, _about(provider)) for name, provider in providers.items()}
    if only_local:
        options = {spec: about for spec, about in options.items() if _is_local(spec, providers)}
    settled = [spec for spec in current[:1] if not getattr(providers.get(spec.partition(":")[0]), "last_resort", False)]
    default = next(spec for spec in (*settled, *found, *current, *options) if spec in options)
    again = False
    while True:
        spec = wanted or interview.choose("Which model does she think with?", options, default)
        changes = _details(engine, interview, spec, providers, again=again)
        if spec in found:
            changes[f"{_SETTINGS}.local_base_url"] = found[spec]
        if spec in current[:1] and engine.config.core.models.mind:
            del changes["models.mind"]  # its fallbacks stay
        elif spec in current[:1] and not wanted and spec not in found:
            changes["models.mind"] = [f"{spec.partition(':')[0]}:"]  # she chose it, so it stays a default
        say("Trying the model…")
        try:
            if passed(await engine.owner.check(trying=changes)):
                return changes
        except ConfigError as error:
            say(f"  fault: {error}")
        if not interview.confirm("Try again?", default=True):
            raise BeaError("The model does not answer, so nothing was saved.")
        wanted, default, again = None, spec if spec in options else default, True


def _details(
    engine: Engine, interview: Interview, spec: str, providers: dict[str, Provider], *, again: bool
) -> dict[str, Any]:
    name, colon, model = spec.partition(":")
    if name not in providers:
        raise ConfigError(f"There is no provider {name}. There are: {', '.join(providers)}.")
    settings, changes = {view.path: view for view in engine.owner.settings()}, dict[str, Any]()
    address, key, usual = (settings.get(f"{_SETTINGS}.{name}_{part}") for part in ("base_url", "key", "model"))
    if address and (
        address.path in interview.given or (address.flag and (again or not colon))
    ):  # a server of one's own
        changes |= interview.ask(address, again=again)
    has_what_it_needs = colon and (providers[name].ready or name == "local")
    if key and (key.path in interview.given or again or not has_what_it_needs):
        changes |= interview.ask(key, again=again)
    if usual and not colon:
        model = interview.ask(usual, again=again).get(usual.path, "")
    # With no model named, `provider:` follows the provider's default when that is retired.
    return changes | {"models.mind": [f"{name}:{model}"]}


def _about(provider: Provider) -> str:
    return "small, run by Bea herself" if provider.last_resort else "set up" if provider.ready else ""


def _is_local(spec: str, providers: dict[str, Provider]) -> bool:
    name = spec.partition(":")[0]
    return name == "local" or name.endswith("_compat") or (name in providers and providers[name].last_resort)


async def _local_models(servers: Sequence[str]) -> dict[str, str]:
    """Each model that a server on this machine offers, and that server's address."""
    import httpx

    found: dict[str, str] = {}
    async with httpx.AsyncClient(timeout=1.5) as http:
        for url in servers:
            try:
                names = [str(model["id"]) for model in (await http.get(f"{url.rstrip('/')}/models")).json()["data"]]
            except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError):
                continue
            found |= {f"local:{name}": url for name in [name for name in names if "embed" not in name][:_MAX_LISTED]}
    return found
