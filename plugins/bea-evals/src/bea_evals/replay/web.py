"""The routes behind the dashboard's "Try again with…", its preview of a soul, and "Keep as a test"."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import bea
from bea_evals.replay.turns import last_turns
from bea_web import Request, Route

_MOST_TURNS = 50


def routes(host: bea.Host) -> list[Route]:
    handlers = {"estimate": _estimate, "replay": _replay, "keep": _keep}
    return [Route(f"/evals/{name}", partial(handler, host), method="POST") for name, handler in handlers.items()]


async def _estimate(host: bea.Host, request: Request) -> dict[str, Any]:
    """For one `turn`, or the `last` so many."""
    given = request.json()
    replays = _replays(host, given)
    last = given.get("last")
    if last is None:
        turns = [await replays.find(str(given.get("turn")))]
    elif isinstance(last, int) and 0 < last <= _MOST_TURNS:
        turns = await last_turns(host, last)
    else:
        raise bea.BeaError(f'"last" must be a number from 1 to {_MOST_TURNS}.')
    return {"turns": [turn.number for turn in turns], "usd": await replays.estimate(turns)}


async def _replay(host: bea.Host, request: Request) -> dict[str, Any]:
    report = await bea.import_in_thread("bea_evals.replay.report")
    given = request.json()
    replays = _replays(host, given)
    replay = await replays.run(await replays.find(str(given.get("turn"))))
    return dict(report.as_record(replay))


async def _keep(host: bea.Host, request: Request) -> dict[str, str]:
    keeping = await bea.import_in_thread("bea_evals.replay.keeping")
    given = request.json()
    turn = await bea.Replays(host).find(str(given.get("turn")))
    contains = [words.strip() for words in (_text(given, "contains") or "").split(",") if words.strip("* ")]
    path = await keeping.keep(host, turn, _text(given, "name") or f"turn {turn.number}", contains)
    return {"path": str(path)}


def _replays(host: bea.Host, given: Mapping[str, Any]) -> bea.Replays:
    model = (_text(given, "model") or "").strip()
    return bea.Replays(host, model=model, soul=_text(given, "soul"), manual=_text(given, "manual"))


def _text(given: Mapping[str, Any], key: str) -> str | None:
    value = given.get(key)
    if not isinstance(value, str | None):
        raise bea.BeaError(f'"{key}" must be text.')
    return value and value.encode(errors="replace").decode()
