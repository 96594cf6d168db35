"""Before her first download: offering a model that is running on this machine already."""

import sys

import bea
from bea_setup.local_servers import models_that_call_tools
from bea_setup.profiles import LOCAL_SERVERS
from bea_setup.wizard.interview import Interview, say
from bea_setup.wizard.model import LOCAL_ADDRESS, model_question

_HER_OWN = "embedded"


async def offer_running_model(host: bea.Host) -> None:
    """It blocks while it asks, which holds up nothing: she is not awake yet."""
    if host.config.models.mind or host.config.llm_provider:
        return
    if any(provider.ready and not provider.last_resort for provider in await host.owner.providers()):
        return
    found = await models_that_call_tools(LOCAL_SERVERS)
    if not found:
        return
    best = next(iter(found))
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        host.log.info("%s is running at %s. To use it, run `bea setup`.", best, found[best])
        return
    options = {spec: f"running at {url}" for spec, url in found.items()} | {_HER_OWN: "a small one, to be downloaded"}
    chosen = Interview({}, interactive=True).choose(model_question(host), options, best)
    if chosen != _HER_OWN:
        await host.owner.save({"models.mind": [chosen], LOCAL_ADDRESS: found[chosen]})
        say("Saved. `bea setup` changes it.\n")
