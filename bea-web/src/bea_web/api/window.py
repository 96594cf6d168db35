"""Her window, and what went into each turn."""

from collections import defaultdict
from collections.abc import Sequence

from litestar import Router, get
from litestar.exceptions import NotFoundException
from litestar.params import FromPath
from msgspec import Struct

import bea
from bea_web.api.common import Host, Limit
from bea_web.live.entries import Entry, entry

_ACTS = ("speech", "message", "reaction", "held", "call")
_EVENTS_A_TURN = 8  # a generous average, to bound what is read


class TurnFigures(Struct):
    """`usd` is null if a model's price is unknown."""

    id: str
    timestamp: float
    outcome: str
    seconds: float
    usd: float | None
    input_tokens: int
    cached_tokens: int
    output_tokens: int


class TurnGist(Struct):
    """`heard` is the most pressing of the `lines` that it read, and `did` its first act."""

    figures: TurnFigures
    lines: int
    heard: Entry | None
    did: Entry | None


class Context(Struct):
    """`hot` is the newest of the turns that she still has word for word, oldest first."""

    tokens: int
    limit: int
    handing_off: bool
    recaps: list[Entry]
    handoffs: list[Entry]
    hot: list[TurnGist]


class Step(Struct):
    """One model call. `lines` and `textures` are what was new to her; `briefing` holds what she recalled."""

    lines: list[Entry]
    textures: list[str]
    briefing: str
    model: str
    thought: str
    acts: list[Entry]


class TurnDetail(Struct):
    """All that went into one turn, step by step."""

    figures: TurnFigures
    steps: list[Step]


async def recent_turns(host: bea.Host, limit: int, *, after: int = 0) -> list[TurnFigures]:
    turns = await host.journal.read(after=after, types=["turn"], limit=limit, newest=True)
    costs = await _by_turn(host, ["cost"], len(turns))
    return [_figures(turn, costs[turn.turn]) for turn in turns]


@get("/context")
async def context(host: Host, limit: Limit = 40) -> Context:
    """How full the window is, and what is in it."""
    mind = await host.owner.status()
    handoffs = await host.journal.read(types=["handoff"], limit=10, newest=True)
    turns = await recent_turns(host, limit, after=mind.window_start)
    frames = await _by_turn(host, ["frame"], len(turns))
    acts = await _by_turn(host, _ACTS, len(turns))
    read = {turn.id: [seq for frame in frames[turn.id] for seq in frame.lines] for turn in turns}
    first_lines = {line.seq: entry(line) for line in await host.journal.get(seqs[0] for seqs in read.values() if seqs)}
    hot = []
    for figures in turns:
        seqs = read[figures.id]
        if seqs and max(seqs) < mind.window_start:
            continue
        heard = first_lines.get(seqs[0]) if seqs else None
        did = next(map(entry, acts[figures.id]), None)
        hot.append(TurnGist(figures, len(seqs), heard, did))
    recaps = [entry(recap) for recap in mind.recaps if recap.text]
    return Context(mind.window_tokens, mind.window_limit, mind.handing_off, recaps, list(map(entry, handoffs)), hot)


@get("/turns/{id:str}")
async def turn(host: Host, id: FromPath[str]) -> TurnDetail:
    """What a turn was given, why each line had its priority, what she did, and its time and cost."""
    events = await host.journal.read(turn=id, limit=2000)
    if not events:
        raise NotFoundException("There is no such turn. It may have been forgotten.")
    seqs = [seq for event in events if event.type == "frame" for seq in event.lines]
    lines = {line.seq: entry(line) for line in await host.journal.get(seqs)}
    steps: list[Step] = []
    frame = bea.Event("frame")
    for event in events:
        if event.type == "frame":
            frame = event
        elif event.type == "step":
            given = [lines[seq] for seq in frame.lines if seq in lines]
            steps.append(Step(given, list(frame.textures.values()), event.briefing, event.model, event.text, []))
            frame = bea.Event("frame")
        elif event.type in _ACTS and steps:
            steps[-1].acts.append(entry(event))
    end = next((event for event in events if event.type == "turn"), events[-1])
    return TurnDetail(_figures(end, [event for event in events if event.type == "cost"]), steps)


async def _by_turn(host: bea.Host, types: Sequence[str], turns: int) -> defaultdict[str, list[bea.Event]]:
    grouped = defaultdict(list)
    for event in await host.journal.read(types=types, limit=turns * _EVENTS_A_TURN + 1, newest=True):
        grouped[event.turn].append(event)
    return grouped


def _figures(end: bea.Event, costs: Sequence[bea.Event]) -> TurnFigures:
    return TurnFigures(
        id=end.turn,
        timestamp=end.ts,
        outcome=end.outcome or "unfinished",
        seconds=end.seconds,
        usd=sum(cost.usd for cost in costs) if all(cost.has_price for cost in costs) else None,
        input_tokens=sum(cost.input_tokens for cost in costs),
        cached_tokens=sum(cost.cached_tokens for cost in costs),
        output_tokens=sum(cost.output_tokens for cost in costs),
    )


router = Router("/", route_handlers=[context, turn], tags=["Window"])
