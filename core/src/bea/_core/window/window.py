"""The recent past that she reads every turn. It is a cache of the journal, never a second history."""

import math
from collections.abc import Iterable, Mapping, Sequence

import attrs

from bea._contract.events import MIXED, PUBLIC, Event
from bea._contract.text import clip, estimate_tokens, label, quote
from bea._contract.turn import View
from bea._core.journal import rows
from bea._core.journal.journal import Journal
from bea._core.window.blocks import ACTS, Block, Part
from bea.llm import Message

_PAGE = 400
_RECENT_RECAPS = 50
_THIS_TURN, _KEPT = 2**61, 2**62  # stand-ins for seqs: what is trimmed last, and never
_ONLY_PUBLIC = frozenset([PUBLIC])
_TRIMMED = Message("user", "[EARLIER] Some of what came before is left out here.")


async def read_blocks(journal: Journal, after: int, before: int | None, *, newest: bool) -> list[Block]:
    """One page of whole blocks between two seqs."""
    reader = journal.reader
    heads = await reader.read(after=after, before=before, types=["frame", "step"], limit=_PAGE, newest=newest)
    lines = {line.seq: line for line in await reader.get(s for head in heads for s in head.lines)}
    turns = rows.listed({head.turn for head in heads})
    where = f"turn {rows.AMONG} AND turn != '' AND +type {rows.AMONG} ORDER BY +seq"
    acts: dict[str, list[Event]] = {}
    for act in await journal.storage.read(lambda db: rows.select(db, where, [turns, rows.listed(ACTS)])):
        acts.setdefault(act.call.step, []).append(act)
    return [
        Block(
            head,
            [lines[seq] for seq in head.lines if seq in lines] if head.type == "frame" else acts.get(head.id, []),
        )
        for head in heads
    ]


def show_recap(recap: Event, tokens: int = 1_000_000) -> str:
    where = {PUBLIC: "", MIXED: " What you did:"}.get(recap.audience, f" In private, in {label(recap.audience)}:")
    return f"[EARLIER]{where} {quote(clip(recap.text, tokens))}"


class Window:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.blocks: list[Block] = []
        self.recaps: dict[str, Event] = {}
        """The latest of the audiences that have one most recently, oldest first."""
        self.through = 0
        """What came up to this seq is in the recaps."""
        self.unloaded = False
        """Blocks between `through` and the first one here are in the journal only."""
        self._opening: dict[tuple[object, ...], Part] = {}

    async def restore(self, tokens: int) -> None:
        reader = self._journal.reader
        handoffs = await reader.read(types=["handoff"], limit=1, newest=True)
        through = handoffs[0].data["through"] if handoffs else 0
        recaps = await reader.read(types=["recap"], limit=_RECENT_RECAPS, newest=True)
        recaps += filter(None, [await self._stored_recap(PUBLIC), await self._stored_recap(MIXED)])
        blocks: list[Block] = []
        size = 0
        while size <= tokens:
            page = await read_blocks(self._journal, through, blocks[0].event.seq if blocks else None, newest=True)
            blocks[:0] = page
            size += sum(block.part().tokens for block in page)
            if len(page) < _PAGE:
                break
        self.blocks, self.through, self.unloaded, self.recaps = blocks, through, size > tokens, {}
        self.add_recaps(recaps)

    @property
    def tokens(self) -> int:
        return sum(block.part().tokens for block in self.blocks)

    @property
    def start(self) -> int:
        first = next((block for block in self.blocks if block.event.type == "frame" and block.members), None)
        return min(line.seq for line in first.members) if first else self.through + 1

    def add_recaps(self, recaps: Iterable[Event]) -> None:
        for recap in sorted(recaps, key=lambda recap: recap.seq):
            self.recaps.pop(recap.audience, None)
            self.recaps[recap.audience] = recap
        for audience in [key for key in self.recaps if key not in (PUBLIC, MIXED)][:-_RECENT_RECAPS]:
            del self.recaps[audience]
        self._opening.clear()

    async def recap(self, audience: str) -> Event | None:
        return self.recaps.get(audience) or await self._stored_recap(audience)

    def hand_off(self, through: int, recaps: Iterable[Event]) -> None:
        self.unloaded = self.unloaded and bool(self.blocks) and self.blocks[0].event.seq > through + 1
        self.blocks = [block for block in self.blocks if block.event.seq > through]
        self.through = through
        self.add_recaps(recaps)

    def shed(self, tokens: int) -> None:
        """Bound memory while handoffs fail. The handoff reads the journal, so nothing is lost."""
        excess = self.tokens - tokens
        while excess > 0 and len(self.blocks) > 1:
            excess -= self.blocks.pop(0).part().tokens
            self.unloaded = True

    def cut_keeping(self, tokens: int) -> int | None:
        """The last seq of the cold past, if the newest `tokens`, from the start of a turn, are to stay."""
        for later, block in zip(reversed(self.blocks), reversed(self.blocks[:-1]), strict=False):
            tokens -= later.part().tokens
            if tokens <= 0 and block.event.turn != later.event.turn:
                return later.event.seq - 1
        return self.blocks[0].event.seq - 1 if self.unloaded and self.blocks else None

    def amend(self, amendments: Mapping[int | None, Event], also: Sequence[Block] = ()) -> None:
        for block in (*self.blocks, *also):
            if any(member.seq in amendments for member in block.members):
                block.members = [
                    rows.amended(m, amendments[m.seq]) if m.seq in amendments else m for m in block.members
                ]
                block.changed()

    def opening_recaps(self, view: View, tokens: int) -> list[Event]:
        """Under `shared`, as many of the latest private recaps as have room follow the public one."""
        chosen = []
        for recap in reversed(self.recaps.values()):
            if recap.text and recap.audience != PUBLIC and not view.strict:
                tokens -= estimate_tokens(recap.text)
                if tokens >= 0:
                    chosen.append(recap)
        public = self.recaps.get(PUBLIC)
        return [*([public] if public and public.text else []), *reversed(chosen)]

    def render(self, view: View, own_recap: Event | None, turn: str, latest: Sequence[Part], tokens: int) -> Part:
        """The recaps and the past before that turn, then `latest`, within the tokens."""
        past = [block for block in self.blocks if block.event.turn != turn]
        opening = self._opening_part(self.opening_recaps(view, tokens // 12), tokens // 4)
        open_to = _ONLY_PUBLIC if view.strict else None
        timeline = [(block.event.seq, block.part(open_to)) for block in past]
        if view.conversation:
            recap = self._opening_part([own_recap] if own_recap and own_recap.text else [], tokens // 8)
            own = frozenset([view.conversation])
            timeline += [(_KEPT, recap), *((b.event.seq, b.part(own)) for b in past)]
        timeline += [(_THIS_TURN + place, part) for place, part in enumerate(latest[:-1])]
        timeline += [(_KEPT, part) for part in latest[-1:]]
        floor = _floor(timeline, tokens - opening.tokens)
        parts = [opening, *(part for seq, part in timeline if seq >= floor)]
        messages = [message for part in parts for message in part.messages]
        if messages and messages[0].role != "user":
            messages.insert(0, _TRIMMED)
        return Part(tuple(messages), sum(part.tokens for part in parts))

    def _opening_part(self, recaps: list[Event], tokens: int) -> Part:
        """Kept, so that its Message is the same object from turn to turn."""
        texts = tuple(show_recap(recap, tokens) for recap in recaps)
        if texts not in self._opening:
            if len(self._opening) > _RECENT_RECAPS:
                self._opening.clear()
            text = "\n".join(texts)
            shown = tuple(attrs.evolve(recap, text=clip(recap.text, tokens)) for recap in recaps)
            message = Message("user", text, events=shown)
            self._opening[texts] = Part((message,), estimate_tokens(text)) if text else Part()
        return self._opening[texts]

    async def _stored_recap(self, audience: str) -> Event | None:
        where = (
            "seq = (SELECT max(seq) FROM events INDEXED BY recaps_by_audience WHERE type = 'recap' AND audience = ?)"
        )
        found = await self._journal.storage.read(lambda db: rows.select(db, where, [audience]))
        return found[0] if found else None


def _floor(timeline: Sequence[tuple[int, Part]], tokens: int) -> int:
    """The oldest seq that stays. It moves in large strides, so that the requests between share a prefix."""
    excess = sum(part.tokens for _, part in timeline) - tokens
    if excess <= 0:
        return 0
    stride = max(64, 2 ** int(math.log2(max(tokens, 4) / 4)))
    generous = math.ceil(excess / stride) * stride - excess
    for seq, part in sorted(timeline, key=lambda entry: entry[0]):
        if seq == _KEPT or excess <= (0 if seq >= _THIS_TURN else -generous):
            return seq
        excess -= part.tokens
    return _KEPT
