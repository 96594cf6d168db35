"""The skills: their health, their switches, their tests and their panels."""

from collections.abc import Mapping
from typing import Any

from litestar import Router, get
from litestar.exceptions import NotFoundException
from litestar.params import FromPath, FromQuery
from msgspec import Struct

import bea
from bea_web.api.common import Host, Limit, Runtime, post
from bea_web.api.config import Saved, save
from bea_web.hooks import Panel
from bea_web.live.entries import Entry, entry


class Probe(Struct):
    """`message` is the gravest of the findings, and `detail` all of them."""

    ok: bool
    message: str
    detail: str
    findings: list[bea.Finding]


class MenuPanel(Struct, omit_defaults=True):
    """A page that a running skill adds."""

    skill: str
    title: str
    path: str
    lead: str = ""
    icon: str | None = None


@get("/skills")
async def skills(host: Host) -> list[bea.SkillStatus]:
    return host.owner.skills()


@get("/skills/logs")
async def logs(host: Host, limit: Limit = 100) -> list[Entry]:
    """Skills' failures and recoveries, and the notices for you."""
    return [entry(event) for event in await host.journal.read(types=["skill", "notice"], limit=limit, newest=True)]


@post("/skills/{name:str}/toggle")
async def toggle(host: Host, name: FromPath[str], enable: FromQuery[bool]) -> Saved:
    """Switch a skill on or off, now and for later launches."""
    return await save(host, {f"skills.{installed(host, name)}.enabled": enable})


@post("/skills/{name:str}/test")
async def test_skill(runtime: Runtime, name: FromPath[str]) -> Probe:
    """Run a skill's own checks, whether it is on or off."""
    return await probe(runtime, installed(runtime.host, name))


@post("/test/llm")
async def test_mind(runtime: Runtime) -> Probe:
    """Let her take one test turn, which reaches nobody."""
    return await probe(runtime, None)


@get("/panels")
async def panels(runtime: Runtime) -> list[MenuPanel]:
    """The pages that running skills add to the menu."""
    offered = await runtime.offered("web_panels", Panel)
    return [MenuPanel(skill, panel.title, panel.path, panel.lead, panel.icon) for skill, panel in offered]


def installed(host: bea.Host, name: str) -> str:
    """Return the name, if it is that of a skill."""
    names = [skill.name for skill in host.owner.skills()]
    if name not in names:
        raise NotFoundException(f"There is no such skill. There are: {', '.join(names)}.")
    return name


async def probe(runtime: Runtime, skill: str | None, trying: Mapping[str, Any] | None = None) -> Probe:
    """Test that skill, or with none her model."""
    with runtime.while_running():
        findings = await runtime.host.owner.check(skill, trying=trying)
    gravest = min(findings, key=lambda each: ("fault", "warning", "ok").index(each.level), default=None)
    gravest = gravest or bea.Finding("It has no test of its own.")
    return Probe(gravest.level != "fault", gravest.text, "\n".join(each.text for each in findings), findings)


router = Router("/", route_handlers=[skills, logs, toggle, test_skill, test_mind, panels], tags=["Skills"])
