"""The recent past that she reads every turn. It is a cache of the journal, never a second history."""

from collections.abc import Iterable, Mapping
from itertools import pairwise

from bea._contract.events import MIXED, PUBLIC, Event
from bea._core.journal import rows
from bea._core.journal.journal import Journal
from bea._core.window.block import Block
from bea._core.window.frame_block import FrameBlock
from bea._core.window.history import Past, RecapMessages
from bea._core.window.loading import BLOCKS_PER_PAGE, RECENT_RECAPS, read_blocks, read_latest_recap, read_recaps


class Window:
    """Her latest frames and steps word for word, and the recaps of what came before.

    Attributes:
        recaps: the latest of each audience that had one lately, oldest first.
        through: what came up to this seq is in the recaps.
        has_gap: some blocks after `through` are in the journal only, because they did not fit in memory.
        preamble_tokens: what the tools and the system text took in the latest request.
    """

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._recap_messages = RecapMessages()
        self.blocks: list[Block] = []
        self.recaps: dict[str, Event] = {}
        self.through = 0
        self.has_gap = False
        self.preamble_tokens = 0

    async def restore(self, tokens: int) -> None:
        """Read it from the journal, up to about that size."""
        reader = self._journal.reader
        handoffs = await reader.read(types=["handoff"], limit=1, newest=True)
        through = handoffs[0].through if handoffs else 0
        recaps = await read_recaps(self._journal)

        blocks: list[Block] = []
        size = 0
        while size <= tokens:
            before = blocks[0].event.seq if blocks else None
            page = await read_blocks(self._journal, through, before, newest=True)
            blocks = page + blocks
            size += sum(block.part().tokens for block in page)
            if len(page) < BLOCKS_PER_PAGE:
                break

        self.blocks = blocks
        self.through = through
        self.has_gap = size > tokens
        self.recaps = {}
        self.add_recaps(recaps)

    @property
    def tokens(self) -> int:
        return sum(block.part().tokens for block in self.blocks)

    @property
    def start(self) -> int:
        """The seq of the oldest line that it holds word for word."""
        for block in self.blocks:
            if isinstance(block, FrameBlock) and block.members:
                return min(line.seq for line in block.members)
        return self.through + 1

    def before(self, turn: str, own_recap: Event | None) -> Past:
        """All of it but what that turn has added."""
        blocks = [block for block in self.blocks if block.event.turn != turn]
        return Past(blocks, list(self.recaps.values()), own_recap, self._recap_messages, self._journal.told_through)

    def add_recaps(self, recaps: Iterable[Event]) -> None:
        for recap in sorted(recaps, key=lambda recap: recap.seq):
            self.recaps.pop(recap.audience, None)
            self.recaps[recap.audience] = recap
        private = [audience for audience in self.recaps if audience not in (PUBLIC, MIXED)]
        for audience in private[:-RECENT_RECAPS]:
            del self.recaps[audience]
        self._recap_messages = RecapMessages()

    async def recap(self, audience: str) -> Event | None:
        """That audience's latest, however old."""
        return self.recaps.get(audience) or await read_latest_recap(self._journal, audience)

    def hand_off(self, through: int, recaps: Iterable[Event]) -> None:
        """Let the recaps take the place of the blocks up to that seq."""
        if not self.blocks or self.blocks[0].event.seq <= through + 1:
            self.has_gap = False
        self.blocks = [block for block in self.blocks if block.event.seq > through]
        self.through = through
        self.add_recaps(recaps)

    def trim_to(self, tokens: int) -> None:
        """Bound memory while handoffs fail. The handoff reads the journal, so nothing is lost."""
        excess = self.tokens - tokens
        while excess > 0 and len(self.blocks) > 1:
            oldest = self.blocks.pop(0)
            excess -= oldest.part().tokens
            self.has_gap = True

    def last_seq_to_recap(self, tokens_kept: int) -> int | None:
        """Where to cut, between two turns, so that the newest `tokens_kept` stay. None if nothing would leave."""
        for later, earlier in pairwise(reversed(self.blocks)):
            tokens_kept -= later.part().tokens
            if tokens_kept <= 0 and earlier.event.turn != later.event.turn:
                return later.event.seq - 1
        if self.has_gap and self.blocks:
            return self.blocks[0].event.seq - 1
        return None


def amend_blocks(blocks: Iterable[Block], amendments: Mapping[int, Event]) -> None:
    """Apply edits, deletions and cut-offs, given by the seq of their target."""
    for block in blocks:
        for place, member in enumerate(block.members):
            if member.seq in amendments:
                block.members[place] = rows.amended(member, amendments[member.seq])
                block.changed()


def replace_held(blocks: Iterable[Block], aired: Event) -> None:
    """Put a line that has passed review in the place where it waited."""
    for block in blocks:
        if block.event.id == aired.call.step:
            block.members = [aired if member.seq == aired.held else member for member in block.members]
            block.changed()
