"""The sliding of the window: in the background, its oldest part becomes a recap for each audience."""

import logging
from collections import deque
from collections.abc import Sequence

import anyio
import attrs

from bea._contract.clock import Clock, Signal
from bea._contract.errors import BeaError
from bea._contract.events import MIXED, Event
from bea._contract.plumbing import backoff
from bea._contract.text import estimate_tokens
from bea._contract.turn import View
from bea._core.config.store import ConfigStore
from bea._core.journal.journal import Journal
from bea._core.models.background_calls import BackgroundCalls
from bea._core.models.pools import Pools
from bea._core.window.history import opening_recaps
from bea._core.window.loading import read_blocks
from bea._core.window.recaps import recap_tokens, void_recaps, write_recap
from bea._core.window.window import Window

log = logging.getLogger("bea")
_FULL_SHARE = 4 / 5  # of the window's size, at which a handoff begins
_KEPT_SHARE = 1 / 5  # of it, which stays word for word
_WINDOWS_AT_ONCE = 2  # how much is read for one recap, after a long failure or for a rewrite
_PAGES_FOR_REWRITE = 50
_MAX_RETRACTIONS = 10_000


class Handoff:
    """Keeps the window to its size, and writes a recap again when a line in it is deleted."""

    def __init__(
        self,
        window: Window,
        journal: Journal,
        pools: Pools,
        background: BackgroundCalls,
        config: ConfigStore,
        clock: Clock,
    ) -> None:
        self._window = window
        self._journal = journal
        self._pools = pools
        self._background = background
        self._config = config
        self._clock = clock
        self._due = Signal()
        self._attempt = anyio.CancelScope()
        self._seqs_being_read: set[int] = set()
        self._retractions: deque[Event] = deque(maxlen=_MAX_RETRACTIONS)
        self.running = False

    async def reload_window(self) -> None:
        """At the start, and after rows have left the journal."""
        self.abandon()
        await self._window.restore(self._most_tokens_in_memory)
        self._due.ring()

    def clear_window(self) -> None:
        """It holds something that was forgotten. `reload_window` must follow before the next turn."""
        self.abandon()
        self._window.blocks = []

    def after_turn(self) -> None:
        self._window.trim_to(self._most_tokens_in_memory)
        self._due.ring()

    def abandon(self) -> None:
        """What is being read has changed."""
        self._attempt.cancel()

    def note_retractions(self, retractions: Sequence[Event]) -> None:
        for retraction in retractions:
            if retraction.target in self._seqs_being_read:
                self.abandon()
            if (retraction.target or 0) <= self._window.through:
                self._retractions.append(retraction)
        self._due.ring()

    async def run(self) -> None:
        failures = 0
        while True:
            due = self._due.next()
            try:
                may_be_more = await self._try_once()
            except BeaError as error:
                log.log(logging.DEBUG if failures else logging.WARNING, "No recap yet: %s", error)
                await self._clock.sleep(backoff(failures, first=5, longest=300))
                failures += 1
                continue
            failures = 0
            if not may_be_more:
                await due.wait()

    async def recap_through(self, last_seq: int, window_tokens: int) -> None:
        """Fold the window up to that seq into the recaps, or as much of it as is read at once."""
        since = through = self._window.through
        transcripts: dict[str, list[str]] = {}
        tokens = 0
        while tokens < _WINDOWS_AT_ONCE * window_tokens:
            page = await read_blocks(self._journal, through, last_seq + 1, newest=False)
            if not page:
                through = last_seq
                break
            for block in page:
                self._seqs_being_read.update(member.seq for member in block.members)
                tokens += block.part().tokens
                for audience in block.audiences:
                    transcripts.setdefault(audience, []).extend(block.transcript(audience))
            through = page[-1].event.seq

        span = {"since": since, "through": through}
        recaps = []
        for audience, lines in sorted(transcripts.items()):
            if lines:
                previous = await self._window.recap(audience)
                recap = await self._write(audience, previous, lines, window_tokens)
                recaps.append(attrs.evolve(recap, data={**span, **recap.data}))
        *stored_recaps, _ = await self._commit(*recaps, Event("handoff", data=span))
        self._window.hand_off(through, stored_recaps)

    @property
    def _most_tokens_in_memory(self) -> int:
        return self._config.core.consciousness.context_max_tokens * 5 // 4

    async def _try_once(self) -> bool:
        """False if there was nothing to do."""
        try:
            await self._void_retracted()
            with anyio.CancelScope() as self._attempt:
                return await self._do_what_is_due() or self._attempt.cancel_called
            return True
        finally:
            self.running = False
            self._seqs_being_read = set()

    async def _do_what_is_due(self) -> bool:
        window_tokens = await self._pools.window_tokens()
        if not self._config.core.consciousness.context_handoff:
            return False
        if voided := await self._journal.pending("recap"):
            self.running = True
            await self._rewrite(voided, window_tokens)
            return True
        if not self._is_full(window_tokens):
            return False
        last_seq = self._window.last_seq_to_recap(int(window_tokens * _KEPT_SHARE))
        if last_seq is None or last_seq <= self._window.through:
            return False
        self.running = True
        await self.recap_through(last_seq, window_tokens)
        return True

    def _is_full(self, window_tokens: int) -> bool:
        window = self._window
        recaps = opening_recaps(list(window.recaps.values()), View(strict=False), window_tokens // 12)
        used = window.preamble_tokens + window.tokens + sum(estimate_tokens(recap.text) for recap in recaps)
        return window.has_gap or used >= window_tokens * _FULL_SHARE

    async def _rewrite(self, voided: list[Event], window_tokens: int) -> None:
        """Write the newest of the voided recaps again, from the journal as it is now."""
        stand_in = voided[-1]
        lines: list[str] = []
        before = stand_in.through + 1
        for _ in range(_PAGES_FOR_REWRITE):
            page = await read_blocks(self._journal, stand_in.since, before, newest=True)
            self._seqs_being_read.update(member.seq for block in page for member in block.members)
            lines = [line for block in page for line in block.transcript(stand_in.audience)] + lines
            if not page or sum(map(estimate_tokens, lines)) > _WINDOWS_AT_ONCE * window_tokens:
                break
            before = page[0].event.seq
        recap = await self._write(stand_in.audience, stand_in, lines, window_tokens)
        settles = [each.seq for each in voided if each.audience == stand_in.audience]
        data = {"since": stand_in.since, "through": stand_in.through, **recap.data, "settles": settles}
        self._window.add_recaps(await self._commit(attrs.evolve(recap, data=data)))

    async def _write(self, audience: str, previous: Event | None, lines: list[str], window_tokens: int) -> Event:
        if audience == MIXED and self._config.core.privacy == "strict":
            lines = []  # they may hold anyone's secret, and no strict turn would read their recap
        name = self._config.core.persona.name
        notes = previous.text if previous else ""
        text = await write_recap(self._background, name, audience, notes, lines, recap_tokens(audience, window_tokens))
        return Event("recap", text, data={"previous": previous.seq if previous else None}, audience=audience)

    async def _commit(self, *events: Event) -> list[Event]:
        await self._journal.catch_up()  # another process may just have forgotten someone
        await anyio.lowlevel.checkpoint()
        return await self._journal.append_shielded(*events)

    async def _void_retracted(self) -> None:
        """A deleted line that she had read must leave the recap too."""
        first_by_audience: dict[str, int] = {}
        while self._retractions:
            retraction = self._retractions.popleft()
            seq = retraction.target or 0
            next_frames = await self._journal.reader.read(
                after=seq, before=self._window.through + 1, types=["frame"], limit=20
            )
            if any(seq in frame.lines for frame in next_frames):
                first_by_audience[retraction.audience] = min(seq, first_by_audience.get(retraction.audience, seq))
        if first_by_audience:
            now = self._clock.now()
            await self._journal.storage.write(lambda db: void_recaps(db, first_by_audience, now))
            self._window.add_recaps(await self._journal.pending("recap"))
