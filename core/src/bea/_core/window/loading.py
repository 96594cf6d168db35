"""Reading blocks and recaps back from the journal."""

from bea._contract.events import Event
from bea._core.journal import rows
from bea._core.journal.journal import Journal
from bea._core.window.block import Block
from bea._core.window.frame_block import FrameBlock
from bea._core.window.step_block import CALL_EVENTS, StepBlock

BLOCKS_PER_PAGE = 400


async def read_blocks(journal: Journal, after: int, before: int | None, *, newest: bool) -> list[Block]:
    """One page of whole blocks between two seqs."""
    heads = await journal.reader.read(
        after=after, before=before, types=["frame", "step"], limit=BLOCKS_PER_PAGE, newest=newest
    )
    lines = await journal.reader.get(seq for head in heads for seq in head.lines)
    lines_by_seq = {line.seq: line for line in lines}
    calls_by_step = await _calls_of({head.turn for head in heads}, journal)
    blocks: list[Block] = []
    for head in heads:
        if head.type == "frame":
            blocks.append(FrameBlock(head, [lines_by_seq[seq] for seq in head.lines if seq in lines_by_seq]))
        else:
            blocks.append(StepBlock(head, calls_by_step.get(head.id, [])))
    return blocks


async def read_latest_recap(journal: Journal, audience: str) -> Event | None:
    where = "seq = (SELECT max(seq) FROM events INDEXED BY recaps_by_audience WHERE type = 'recap' AND audience = ?)"
    found = await journal.select(where, [audience])
    return found[0] if found else None


async def _calls_of(turns: set[str], journal: Journal) -> dict[str, list[Event]]:
    """By the id of their step."""
    where = f"turn {rows.AMONG} AND turn != '' AND +type {rows.AMONG} ORDER BY +seq"
    by_step: dict[str, list[Event]] = {}
    for event in await journal.select(where, [rows.listed(turns), rows.listed(CALL_EVENTS)]):
        by_step.setdefault(event.call.step, []).append(event)
    return by_step
