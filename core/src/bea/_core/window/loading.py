"""Reading blocks and recaps back from the journal."""

from bea._contract.events import MIXED, PUBLIC, Event
from bea._core.journal import rows
from bea._core.journal.journal import Journal
from bea._core.window.block import Block
from bea._core.window.frame_block import FrameBlock
from bea._core.window.step_block import CALL_EVENTS, StepBlock

BLOCKS_PER_PAGE = 400
RECENT_RECAPS = 50
_NO_END = 2**62


async def read_blocks(
    journal: Journal, after: int, before: int | None, *, newest: bool, as_of: int | None = None
) -> list[Block]:
    """One page of whole blocks between two seqs. With `as_of`, as they were when that was the newest seq."""
    heads = await journal.reader.read(
        after=after, before=before, types=["frame", "step"], limit=BLOCKS_PER_PAGE, newest=newest
    )
    seqs = rows.listed(seq for head in heads for seq in head.lines)
    lines = await journal.select(f"seq {rows.AMONG}", [seqs], as_of)
    lines_by_seq = {line.seq: line for line in lines}
    calls_by_step = await _calls_of({head.turn for head in heads}, journal, as_of)
    blocks: list[Block] = []
    for head in heads:
        if head.type == "frame":
            blocks.append(FrameBlock(head, [lines_by_seq[seq] for seq in head.lines if seq in lines_by_seq]))
        else:
            blocks.append(StepBlock(head, calls_by_step.get(head.id, [])))
    return blocks


async def read_latest_recap(journal: Journal, audience: str, through: int = _NO_END) -> Event | None:
    latest = (
        "SELECT max(seq) FROM events INDEXED BY recaps_by_audience WHERE type = 'recap' AND audience = ? AND seq <= ?"
    )
    found = await journal.select(f"seq = ({latest})", [audience, through])
    return found[0] if found else None


async def read_recaps(journal: Journal, through: int = _NO_END) -> list[Event]:
    """The latest recap of each audience that had one lately, oldest first."""
    recaps = await journal.reader.read(types=["recap"], before=through + 1, limit=RECENT_RECAPS, newest=True)
    for audience in (PUBLIC, MIXED):
        if recap := await read_latest_recap(journal, audience, through):
            recaps.append(recap)
    latest = {recap.audience: recap for recap in sorted(recaps, key=lambda recap: recap.seq)}
    return sorted(latest.values(), key=lambda recap: recap.seq)


async def _calls_of(turns: set[str], journal: Journal, as_of: int | None) -> dict[str, list[Event]]:
    """By the id of their step. A line that has passed review stands in the place where it waited."""
    where = f"turn {rows.AMONG} AND turn != '' AND +type {rows.AMONG} AND +seq <= ? ORDER BY +seq"
    events = await journal.select(where, [rows.listed(turns), rows.listed(CALL_EVENTS), as_of or _NO_END], as_of)
    by_place = {event.held or event.seq: event for event in events}
    by_step: dict[str, list[Event]] = {}
    for event in by_place.values():
        by_step.setdefault(event.call.step, []).append(event)
    return by_step
