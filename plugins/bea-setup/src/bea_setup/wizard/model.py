"""Choosing her model, and trying it before it is saved."""

from collections.abc import Mapping, Sequence
from typing import Any

import bea
from bea.llm import Provider
from bea_setup.local_servers import served_models
from bea_setup.wizard.interview import Interview, passed, say

LOCAL_ADDRESS = "skills.providers.local_base_url"


def model_question(host: bea.Host) -> str:
    return f"Which model does {host.config.persona.subject} think with?"


async def choose_model(
    host: bea.Host, interview: Interview, wanted: str | None, servers: Sequence[str], *, only_local: bool
) -> dict[str, Any]:
    """Return the changes to save, once the model has answered with them."""
    owner = host.owner
    pool = (await owner.status()).models
    current = pool[0] if pool else None
    has_own_pool = any(view.value for view in owner.settings() if view.path == "models.mind")
    providers = {provider.name: provider for provider in await owner.providers()}
    running = {} if wanted else await served_models(servers)
    options = _options(current, running, providers)
    if only_local:
        options = {spec: about for spec, about in options.items() if _is_local(spec, providers)}
    preferred = [*running, *pool, *options]
    if current and not _is_last_resort(current, providers):
        preferred.insert(0, current)
    default = next(spec for spec in preferred if spec in options)
    again = False
    while True:
        spec = wanted or interview.choose(model_question(host), options, default)
        changes = _ask_details(owner, interview, spec, providers, again=again)
        if spec in running:
            changes[LOCAL_ADDRESS] = running[spec]
        if spec == current and has_own_pool:
            del changes["models.mind"]  # its fallbacks stay
        elif spec == current and not wanted and spec not in running:
            changes["models.mind"] = [f"{_provider_of(spec)}:"]  # she chose it, so it stays a default
        if await _answers(owner, changes):
            return changes
        if not interview.confirm("Try again?", default=True):
            raise bea.BeaError("The model does not answer, so nothing was saved.")
        wanted = None
        again = True
        if spec in options:
            default = spec


def _options(current: str | None, running: Mapping[str, str], providers: Mapping[str, Provider]) -> dict[str, str]:
    """Return what can be chosen, each with a few words about it."""
    options = {current: "as now"} if current else {}
    options |= {spec: f"running at {address}" for spec, address in running.items()}
    for name, provider in providers.items():
        if provider.last_resort:
            options[name] = "small, run by Bea herself"
        else:
            options[name] = "set up" if provider.ready else ""
    return options


def _ask_details(
    owner: bea.Owner, interview: Interview, spec: str, providers: Mapping[str, Provider], *, again: bool
) -> dict[str, Any]:
    """Ask for whatever is missing of the provider's address, key and model."""
    name, names_model, model = spec.partition(":")
    if name not in providers:
        raise bea.ConfigError(f"There is no provider {name}. There are: {', '.join(providers)}.")
    settings = {view.path.removeprefix("skills.providers."): view for view in owner.settings()}
    changes: dict[str, Any] = {}
    if address := settings.get(f"{name}_base_url"):
        is_own_server = bool(address.flag)  # only those have a flag for their address
        if address.path in interview.given or (is_own_server and (again or not names_model)):
            changes |= interview.ask(address, again=again)
    if key := settings.get(f"{name}_key"):
        has_what_it_needs = names_model and (providers[name].ready or name == "local")
        if key.path in interview.given or again or not has_what_it_needs:
            changes |= interview.ask(key, again=again)
    usual_model = settings.get(f"{name}_model")
    if usual_model and not names_model:
        model = interview.ask(usual_model, again=again).get(usual_model.path, "")
    # With no model named, `provider:` follows the provider's default when that is retired.
    return changes | {"models.mind": [f"{name}:{model}"]}


async def _answers(owner: bea.Owner, changes: Mapping[str, Any]) -> bool:
    say("Trying the model…")
    try:
        return passed(await owner.check(trying=changes))
    except bea.ConfigError as error:
        say(f"  fault: {error}")
        return False


def _provider_of(spec: str) -> str:
    return spec.partition(":")[0]


def _is_last_resort(spec: str, providers: Mapping[str, Provider]) -> bool:
    provider = providers.get(_provider_of(spec))
    return provider is not None and provider.last_resort


def _is_local(spec: str, providers: Mapping[str, Provider]) -> bool:
    name = _provider_of(spec)
    return name == "local" or name.endswith("_compat") or _is_last_resort(spec, providers)
