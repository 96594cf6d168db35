"""Today's plan, through the plan skill. Every route returns the whole plan."""

from typing import TYPE_CHECKING, Annotated, Literal

from litestar import Router, get, patch
from litestar.params import JSONBody
from msgspec import Meta, Struct, convert, structs

import bea
from bea_web.api.common import Host, Id, delete, not_now, post

if TYPE_CHECKING:
    from bea_life.plan.objectives import Plan

ObjectiveStatus = Literal["pending", "active", "done", "dropped"]


class Objective(Struct):
    id: int
    text: str
    detail: str
    status: ObjectiveStatus
    outcome: str


class Today(Struct):
    directive: str
    objectives: list[Objective]


class Directive(Struct):
    text: str


class NewObjective(Struct):
    text: str
    detail: str = ""


class ObjectiveChange(Struct):
    text: str | None = None
    detail: str | None = None
    status: ObjectiveStatus | None = None
    outcome: str | None = None


class Order(Struct):
    ids: Annotated[list[int], Meta(max_length=1000)]


@get("/")
async def read(host: Host) -> Today:
    return _shown(await (await _plan(host)).read())


@post("/directive")
async def direct(host: Host, data: JSONBody[Directive]) -> Today:
    return _shown(await (await _plan(host)).set_directive(data.text))


@post("/objectives")
async def add(host: Host, data: JSONBody[NewObjective]) -> Today:
    return _shown(await (await _plan(host)).add(data.text, data.detail))


@patch("/objectives/{id:int}")
async def change(host: Host, id: Id, data: JSONBody[ObjectiveChange]) -> Today:
    return _shown(await (await _plan(host)).update(id, **structs.asdict(data)))


@delete("/objectives/{id:int}")
async def remove(host: Host, id: Id) -> Today:
    return _shown(await (await _plan(host)).remove(id))


@post("/order")
async def reorder(host: Host, data: JSONBody[Order]) -> Today:
    return _shown(await (await _plan(host)).reorder(data.ids))


@post("/reset")
async def reset(host: Host) -> Today:
    return _shown(await (await _plan(host)).reset())


async def _plan(host: bea.Host) -> "Plan":
    plan: Plan | None = (await host.call("plan")).get("plan")
    if plan is None:
        raise not_now("She keeps no plan now. Install bea-life, and switch the skill plan on.")
    return plan


def _shown(today: object) -> Today:
    return convert(today, Today, from_attributes=True)


router = Router("/plan", route_handlers=[read, direct, add, change, remove, reorder, reset], tags=["Plan"])
