"""The sliding of the window: in the background, the cold past becomes a recap for each audience."""

import logging
from collections import deque
from collections.abc import Callable, Sequence

import anyio

from bea._contract.clock import Clock, Signal
from bea._contract.errors import BeaError
from bea._contract.events import MIXED, Event
from bea._contract.text import estimate_tokens
from bea._contract.turn import View
from bea._core.config.store import ConfigStore
from bea._core.journal.journal import Journal
from bea._core.models.background_calls import Chores
from bea._core.models.pools import Pools
from bea._core.window.recaps import recap_tokens, void_recaps, write_recap
from bea._core.window.window import Window, read_blocks

log = logging.getLogger("bea")
_TRIGGER, _HOT = 4 / 5, 1 / 5
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 5.0, 300.0
_WINDOWS_AT_ONCE = 2  # how much is read for one recap, after a long failure or for a rewrite
_PAGES_FOR_REWRITE = 50


class Handoff:
    def __init__(
        self,
        window: Window,
        journal: Journal,
        pools: Pools,
        chores: Chores,
        config: ConfigStore,
        clock: Clock,
        overhead: Callable[[], int],
    ) -> None:
        self._window = window
        self._journal = journal
        self._pools = pools
        self._chores = chores
        self._config = config
        self._clock = clock
        self._overhead = overhead
        self._due = Signal()
        self._attempt = anyio.CancelScope()
        self._reading: set[int] = set()
        self._retracted: deque[Event] = deque(maxlen=10_000)
        self.running = False

    def consider(self) -> None:
        self._due.ring()

    def abandon(self) -> None:
        """What is being read has changed."""
        self._attempt.cancel()

    def note_retractions(self, amendments: Sequence[Event]) -> None:
        if any(amendment.target in self._reading for amendment in amendments):
            self.abandon()
        self._retracted.extend(each for each in amendments if (each.target or 0) <= self._window.through)
        self._due.ring()

    async def run(self) -> None:
        retry = _FIRST_RETRY_SECONDS
        while True:
            due = self._due.next()
            try:
                await self._void_retracted()
                with anyio.CancelScope() as self._attempt:
                    worked = await self._work()
                retry = _FIRST_RETRY_SECONDS
            except BeaError as error:
                log.log(logging.WARNING if retry == _FIRST_RETRY_SECONDS else logging.DEBUG, "No recap yet: %s", error)
                self.running, self._reading = False, set()
                await self._clock.sleep(retry)
                retry = min(retry * 2, _LAST_RETRY_SECONDS)
                continue
            self.running, self._reading = False, set()
            if not self._attempt.cancel_called and not worked:
                await due.wait()

    async def _work(self) -> bool:
        size, window = await self._pools.window_tokens(), self._window
        if not self._config.core.consciousness.context_handoff:
            return False
        if voided := await self._journal.pending("recap"):
            self.running = True
            await self._rewrite(voided[-1], [r.seq for r in voided if r.audience == voided[-1].audience], size)
            return True
        recaps = sum(estimate_tokens(recap.text) for recap in window.opening_recaps(View(strict=False), size // 12))
        if window.tokens + recaps + self._overhead() < size * _TRIGGER and not window.unloaded:
            return False
        if (cut := window.cut_keeping(int(size * _HOT))) is None or cut <= window.through:
            return False
        self.running = True
        await self._hand_off(cut, size)
        return True

    async def _hand_off(self, cut: int, size: int) -> None:
        since = through = self._window.through
        transcripts: dict[str, list[str]] = {}
        tokens = 0
        while tokens < _WINDOWS_AT_ONCE * size:
            if not (page := await read_blocks(self._journal, through, cut + 1, newest=False)):
                through = cut
                break
            for block in page:
                self._reading.update(member.seq for member in block.members)
                tokens += block.part().tokens
                for audience in block.audiences:
                    transcripts.setdefault(audience, []).extend(block.transcript(audience))
            through = page[-1].event.seq
        recaps = []
        for audience, lines in sorted(transcripts.items()):
            if lines:
                recaps.append(
                    await self._recap(audience, await self._window.recap(audience), lines, size, since, through)
                )
        committed = await self._commit(*recaps, Event("handoff", data={"since": since, "through": through}))
        self._window.hand_off(through, committed[:-1])

    async def _rewrite(self, voided: Event, settles: list[int], size: int) -> None:
        since, through = voided.data["since"], voided.data["through"]
        lines: list[str] = []
        before = through + 1
        for _ in range(_PAGES_FOR_REWRITE):
            page = await read_blocks(self._journal, since, before, newest=True)
            self._reading.update(member.seq for block in page for member in block.members)
            lines[:0] = [line for block in page for line in block.transcript(voided.audience)]
            if not page or sum(map(estimate_tokens, lines)) > _WINDOWS_AT_ONCE * size:
                break
            before = page[0].event.seq
        recap = await self._recap(voided.audience, voided, lines, size, since, through, settles=settles)
        self._window.add_recaps(await self._commit(recap))

    async def _recap(
        self,
        audience: str,
        previous: Event | None,
        lines: list[str],
        size: int,
        since: int,
        through: int,
        **data: object,
    ) -> Event:
        if audience == MIXED and self._config.core.privacy == "strict":
            lines = []  # they may hold anyone's secret, and no strict turn would read their recap
        name, notes = self._config.core.persona.name, previous.text if previous else ""
        text = await write_recap(self._chores, name, audience, notes, lines, recap_tokens(audience, size))
        sources = {"since": since, "through": through, "previous": previous.seq if previous else None}
        return Event("recap", text, data=sources | data, audience=audience)

    async def _commit(self, *events: Event) -> list[Event]:
        await self._journal.catch_up()  # another process may just have forgotten someone
        await anyio.lowlevel.checkpoint()
        with anyio.CancelScope(shield=True):
            committed = await self._journal.append(*events)
        return committed  # noqa: RET504

    async def _void_retracted(self) -> None:
        """A deleted line that she had read must leave the recap too."""
        touched: dict[str, int] = {}
        while self._retracted:
            line = self._retracted.popleft()
            seq = line.target or 0
            frames = await self._journal.reader.read(
                after=seq, before=self._window.through + 1, types=["frame"], limit=20
            )
            if any(seq in frame.lines for frame in frames):
                touched[line.audience] = min(seq, touched.get(line.audience, seq))
        if touched:
            now = self._clock.now()
            await self._journal.storage.write(lambda db: void_recaps(db, touched, now))
            self._window.add_recaps(await self._journal.pending("recap"))
