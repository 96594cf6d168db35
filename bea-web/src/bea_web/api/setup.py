"""The steps of `bea setup`."""

from typing import Any

from litestar import Router, get
from litestar.params import JSONBody
from msgspec import Struct

from bea_setup import profiles as setup_profiles
from bea_web.api.common import Host, Runtime, post
from bea_web.api.config import save
from bea_web.api.skills import Probe, installed, probe


class Trial(Struct):
    """With no `skill`, the mind's model is tested."""

    changes: dict[str, Any]
    skill: str | None = None


@get("/setup/profiles")
async def profiles(host: Host) -> list[setup_profiles.Profile]:
    return setup_profiles.profiles(host)


@post("/setup/try")
async def try_and_save(runtime: Runtime, data: JSONBody[Trial]) -> Probe:
    """Test settings, by their dotted paths, and save them if they pass."""
    outcome = await probe(runtime, data.skill and installed(runtime.host, data.skill), data.changes)
    if outcome.ok:
        await save(runtime.host, data.changes)
    return outcome


@post("/setup/rehearse")
async def rehearse(runtime: Runtime) -> list[str]:
    """Have her say a line on stage, and each skill of the stream play its part."""
    with runtime.while_running():
        return await setup_profiles.rehearse(runtime.host)


router = Router("/", route_handlers=[profiles, try_and_save, rehearse], tags=["Setup"])
