"""Finding a past turn in the journal."""

from collections.abc import Sequence

import attrs

from bea._contract.errors import BeaError
from bea._contract.events import Event, RecordedCall
from bea._core.journal.journal import Journal
from bea._core.window.block import Block
from bea._core.window.frame_block import FrameBlock
from bea._core.window.loading import read_blocks
from bea._core.window.step_block import StepBlock, arguments_of

_LARGEST_SEQ = 2**62
_WHERE_TO_LOOK = "`bea log --type turn` lists their numbers."


@attrs.frozen
class Take:
    """What she did in one go at a turn, then or now.

    Attributes:
        calls: her tool calls, in order. A skill's has what she was told as its `result`.
        first_word_seconds: until the model began her first line. None if it wrote none, or that is not known.
        usd: what the model's calls cost.
        failure: why no model answered, or "".
        is_unfinished: it ends at a call that was not made then, so that no result is on record.
    """

    calls: tuple[RecordedCall, ...]
    model: str
    first_word_seconds: float | None
    usd: float
    failure: str = ""
    is_unfinished: bool = False


@attrs.frozen
class PastTurn:
    """A turn as the journal has it. It may be private, so show it only to the owner.

    Attributes:
        number: the seq of its `turn` event.
        lines: what she read, oldest first.
    """

    number: int
    id: str
    ts: float
    audience: str
    lines: tuple[Event, ...]
    then: Take
    _blocks: Sequence[Block] = attrs.field(repr=False)
    _costs: Sequence[Event] = attrs.field(repr=False)

    @property
    def _steps(self) -> list[StepBlock]:
        return [block for block in self._blocks if isinstance(block, StepBlock)]


async def find_turn(journal: Journal, which: int | str) -> PastTurn:
    """By its number or its id. Raises BeaError, which says whether it never was or is gone."""
    end = await _end_of(journal, str(which).strip().removeprefix("#"))
    heads = await journal.reader.read(turn=end.turn, types=["frame", "step"])
    if not any(head.type == "step" for head in heads):
        raise BeaError(f"Turn {end.seq} cannot be replayed: no answer of a model is on record for it.")
    blocks = await read_blocks(journal, heads[0].seq - 1, end.seq, newest=False)
    blocks = [block for block in blocks if block.event.turn == end.turn]
    frames = [block for block in blocks if isinstance(block, FrameBlock)]
    lines = [line for frame in frames for line in frame.members if not line.is_retracted]
    had_lines = any(frame.event.lines for frame in frames)
    if heads[0].type != "frame" or (had_lines and not lines):
        raise BeaError(f"The lines of turn {end.seq} have been removed: they were deleted, forgotten or too old.")

    steps = [block for block in blocks if isinstance(block, StepBlock)]
    costs = await journal.reader.read(turn=end.turn, types=["cost"])
    then = Take(
        calls=tuple(as_call(event) for step in steps for event in step.members),
        model=steps[0].event.model,
        first_word_seconds=end.first_word_seconds,
        usd=sum(cost.usd for cost in costs),
    )
    lines.sort(key=lambda line: line.seq)
    return PastTurn(end.seq, end.turn, end.ts, steps[-1].event.audience, tuple(lines), then, blocks, costs)


def as_call(event: Event) -> RecordedCall:
    result = event.text if event.type == "call" else ""
    return RecordedCall(name=event.call.name, arguments=arguments_of(event), result=result)


async def _end_of(journal: Journal, which: str) -> Event:
    """The `turn` event. The seq of any event of a turn stands for it."""
    reader = journal.reader
    events = await reader.read(turn=which, limit=1)
    if not events:
        is_number = which.isascii() and which.isdecimal() and len(which) < len(str(_LARGEST_SEQ))
        if not is_number or not 0 < int(which) <= await reader.latest_seq():
            raise BeaError(f"There is no turn {which[:40]}. {_WHERE_TO_LOOK}")
        events = await reader.get([int(which)])
    if not events:
        raise BeaError(f"Turn {which} has been removed, by forgetting or because it was too old.")
    if not events[0].turn:
        raise BeaError(f"There is no turn {which}: that is the number of a `{events[0].type}` event. {_WHERE_TO_LOOK}")
    ends = await reader.read(turn=events[0].turn, types=["turn"], limit=1)
    if not ends:
        raise BeaError(f"Turn {which} cannot be replayed: it has not ended, or it broke off.")
    return ends[0]
