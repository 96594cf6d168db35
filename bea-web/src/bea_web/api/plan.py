"""Today's plan, through whichever skill offers a PlanService. Every route returns the whole plan."""

from typing import Annotated, Literal

from litestar import Router, get, patch
from litestar.params import JSONBody
from msgspec import Meta, Struct, convert, structs

import bea
from bea_web.api.common import Host, Id, delete, not_now, post
from bea_web.services import PlanService

ObjectiveStatus = Literal["pending", "active", "done", "dropped"]


class Objective(Struct):
    """One thing to do today."""

    id: int
    text: str
    detail: str
    status: ObjectiveStatus
    outcome: str


class Today(Struct):
    """The whole plan."""

    directive: str
    objectives: list[Objective]


class Directive(Struct):
    """What today is about."""

    text: str


class NewObjective(Struct):
    """An objective to add at the end."""

    text: str
    detail: str = ""


class ObjectiveChange(Struct):
    """The fields to change. Those that are left out stay."""

    text: str | None = None
    detail: str | None = None
    status: ObjectiveStatus | None = None
    outcome: str | None = None


class Order(Struct):
    """The objectives that come first, in that order."""

    ids: Annotated[list[int], Meta(max_length=1000)]


@get("/")
async def read(host: Host) -> Today:
    plan = await _plan(host)
    return _shown(await plan.read())


@post("/directive")
async def direct(host: Host, data: JSONBody[Directive]) -> Today:
    plan = await _plan(host)
    return _shown(await plan.set_directive(data.text))


@post("/objectives")
async def add(host: Host, data: JSONBody[NewObjective]) -> Today:
    plan = await _plan(host)
    return _shown(await plan.add(data.text, data.detail))


@patch("/objectives/{id:int}")
async def change(host: Host, id: Id, data: JSONBody[ObjectiveChange]) -> Today:
    plan = await _plan(host)
    return _shown(await plan.update(id, **structs.asdict(data)))


@delete("/objectives/{id:int}")
async def remove(host: Host, id: Id) -> Today:
    plan = await _plan(host)
    return _shown(await plan.remove(id))


@post("/order")
async def reorder(host: Host, data: JSONBody[Order]) -> Today:
    plan = await _plan(host)
    return _shown(await plan.reorder(data.ids))


@post("/reset")
async def reset(host: Host) -> Today:
    plan = await _plan(host)
    return _shown(await plan.reset())


async def _plan(host: bea.Host) -> PlanService:
    plan = await host.find(PlanService)
    if plan is None:
        raise not_now(f"{host.config.persona.name} keeps no plan now. Install bea-life, and switch the skill plan on.")
    return plan


def _shown(today: object) -> Today:
    return convert(today, Today, from_attributes=True)


router = Router("/plan", route_handlers=[read, direct, add, change, remove, reorder, reset], tags=["Plan"])
