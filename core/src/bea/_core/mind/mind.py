"""The one loop: wait until a turn is due, take it, and see to it that no owed line is lost."""

import contextlib
import logging
import math
from collections.abc import Iterator, Sequence

import anyio

from bea._contract.clock import Signal
from bea._contract.errors import BeaError, BudgetError, StorageError, explain
from bea._contract.events import MIXED, PUBLIC, Event, Trust
from bea._contract.turn import View
from bea._core.journal import rows
from bea._core.journal.database import DamagedError
from bea._core.journal.moderation import Moderation
from bea._core.journal.notices import Notices
from bea._core.mind.core_tools import CORE_TOOL_NAMES, CORE_TOOLS
from bea._core.mind.faculties import Faculties
from bea._core.mind.failure_notices import Apologies
from bea._core.mind.hold import Hold
from bea._core.mind.turn_runner import Deliberation
from bea._core.models.pools import NoModelError
from bea._core.models.roster import Roster
from bea._core.models.turn_request import TurnRequest
from bea._core.window.handoff import Handoff

log = logging.getLogger("bea")
_UNREAD_AT_START = 200
_HOLD_SECONDS = 30.0
_RETRY_SECONDS = 30.0
_PATIENCE_SECONDS = 16.0


class Mind:
    def __init__(
        self, faculties: Faculties, handoff: Handoff, moderation: Moderation, roster: Roster, notices: Notices
    ) -> None:
        self._parts = faculties
        self._handoff = handoff
        self._moderation = moderation
        self._roster = roster
        self._apologies = Apologies(faculties.journal, faculties.sink, faculties.guard, notices, faculties.clock)
        self._stir = Signal()
        self.progressed = Signal()
        self.turn: Deliberation | None = None
        self.failure: BeaError | None = None
        """Why the last turn could not be taken."""
        self._hold: Hold | None = None
        self._not_before = -math.inf
        self._roster_version = 0
        self._last_line = 0
        self._has_private = False
        self._outdated = False

    async def restore(self) -> None:
        parts = self._parts
        await parts.journal.skip_to_now()
        parts.journal.listen(self._notice)
        parts.config.listen(self._stir.ring)
        await self._read_journal()
        await parts.lanes.restore()

    async def run(self) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._relay, self._roster.changed)
            await self._warm(self._view_for(PUBLIC))
            tasks.start_soon(self._handoff.run)
            while True:
                view, hold = await self._until_due()
                await self._take_turn(view, hold)
                self._parts.window.shed(self._ceiling * 5 // 4)
                self._handoff.consider()
                self.progressed.ring()
                if not self.failure:
                    await self._warm(view, plain_chat_only=True)

    @property
    def is_stopped(self) -> bool:
        return self._moderation.paused or not self._parts.config.core.consciousness.enabled

    @property
    def owes(self) -> bool:
        queues = self._parts.inbox.queues.values()
        return any(self._is_readable(queue.audience) for queue in queues) or self.turn is not None

    async def pay_debts(self) -> None:
        """Return once no line is owed. Raises why, if a turn fails and the next try is not at hand."""
        known = self.failure
        while self.owes and not self.is_stopped:
            retries_soon = self.failure is known and self._not_before - self._parts.clock.now() < _PATIENCE_SECONDS
            if self.failure and not self.turn and not retries_soon:
                raise self.failure
            await self.progressed.wait()

    def interrupt(self) -> None:
        self._parts.sink.playback.cancel()
        if self.turn:
            self.turn.stop("interrupted")

    @contextlib.contextmanager
    def holding(self, draft: Event) -> Iterator[None]:
        """Start a turn on a line that is not journalled yet. Journalling it releases the turn."""
        hold = Hold(draft)
        if draft.is_live and draft.is_pending and self._hold is None:
            self._hold = hold
            self._stir.ring()
        try:
            yield
        finally:
            self._decide(hold, None)

    def _decide(self, hold: Hold, line: Event | None) -> None:
        if not hold.decided.is_set():
            hold.decide(line)
            self._hold = None if self._hold is hold else self._hold
            if self.turn and self.turn.hold is hold:
                if line:
                    self.turn.reading.resolve(line)
                else:
                    self.turn.stop("withdrawn")

    @property
    def _has_work(self) -> bool:
        """A line is waiting, or the window holds something forgotten and must be read again."""
        return self.owes or self._outdated

    @property
    def _ceiling(self) -> int:
        return self._parts.config.core.consciousness.context_max_tokens

    def _is_readable(self, audience: str) -> bool:
        return audience != MIXED or self._parts.config.core.privacy == "shared"

    def _view_for(self, audience: str) -> View:
        strict = self._parts.config.core.privacy == "strict"
        return View(strict, audience if strict and audience != PUBLIC else None)

    async def _read_journal(self) -> None:
        parts, reader = self._parts, self._parts.journal.reader
        self._outdated = False
        self._handoff.abandon()
        await parts.window.restore(self._ceiling * 5 // 4)
        frames = await reader.read(types=["frame"], limit=1, newest=True)
        read_to = frames[0].data["read_to"] if frames else 0
        unread = await reader.read(after=read_to, types=["perception"], limit=_UNREAD_AT_START, newest=True)
        owed = await parts.journal.pending("perception")
        self._has_private |= await parts.journal.storage.read(rows.has_private)
        known = {line.seq for line in (*owed, *unread)}
        self._last_line = max(self._last_line, read_to, *known, 0)
        waiting = [line.seq for line in parts.inbox.lines()]
        alive = {line.seq for line in await reader.get(waiting)} - known
        gone = set(waiting) - alive
        parts.inbox.rewrite(lambda line: None if line.seq in gone or line.seq in known else line)
        parts.inbox.put_back([line for line in owed if line.is_live], {}, parts.clock.now(), wakes=False)
        for line in unread:
            if line.is_live and not line.is_pending:
                parts.inbox.add_ambient(line, parts.clock.now(), wakes=False)

    async def _warm(self, view: View, *, plain_chat_only: bool = False) -> None:
        """Load the model, and let a local one read the prompt, before anyone waits for it."""
        parts = self._parts
        limits = await parts.pools.limits("mind")
        if self._has_work or (plain_chat_only and not limits.plain_chat):
            return
        tools = [*CORE_TOOLS, *(tool for _, tool in (await parts.toolbox.gather(CORE_TOOL_NAMES)).values())]
        preamble = parts.prompter.preamble(tools, await parts.prompter.rules(), limits)
        room = limits.tokens - limits.reply_tokens - preamble.tokens
        own_recap = await parts.window.recap(view.conversation) if view.conversation else None
        history = parts.window.render(view, own_recap, "", [], room)
        request = TurnRequest(
            preamble.system,
            history.messages,
            preamble.tools,
            name=parts.config.core.persona.name,
            plain_chat=limits.plain_chat,
        )
        await parts.pools.warm(request, lambda: self._has_work)

    async def _relay(self, signal: Signal) -> None:
        while True:
            await signal.wait()
            self._stir.ring()

    async def _until_due(self) -> tuple[View, Hold | None]:
        parts = self._parts
        while True:
            stirred = self._stir.next()
            if self._outdated:
                await self._read_journal()
                self._handoff.consider()
            if not self._is_readable(MIXED):
                with contextlib.suppress(StorageError):  # they stay, until the disk can be written again
                    await parts.mixed_lines.replace()
            if self._roster.version != self._roster_version:
                self._roster_version, self._not_before = self._roster.version, -math.inf
            due = None if self.is_stopped else parts.schedule.next(self._is_readable)
            now = parts.clock.now()  # after the schedule's own look at the clock, or "now" would never be due
            if self._hold and not self._hold.taken and not self.is_stopped and now >= self._not_before:
                self._hold.taken = True
                return self._view_for(self._hold.draft.audience), self._hold
            at = max(due.at, self._not_before) if due else math.inf
            if due and at <= now:
                return self._view_for(due.audience), None
            if self.failure and not self.is_stopped and now < self._not_before:
                self._apologies.explain(self.failure, [q.lines[-1] for q in parts.inbox.queues.values()])
            with parts.clock.move_on_after(at - now):
                await stirred.wait()

    async def _take_turn(self, view: View, hold: Hold | None) -> None:
        parts = self._parts
        turn = self.turn = Deliberation(parts, view, hold, lambda: (self._last_line, self._has_private))
        try:
            async with anyio.create_task_group() as tasks:
                if hold:
                    tasks.start_soon(self._expire, hold)
                await self._attempt(turn)
                tasks.cancel_scope.cancel()
        finally:
            if hold and not hold.decided.is_set():  # it failed early; a release now is an ordinary perception
                self._decide(hold, None)
            self.turn = None
            parts.schedule.last_turn = parts.clock.now()
            parts.journal.publish(Event("idle", turn=turn.id))

    async def _attempt(self, turn: Deliberation) -> None:
        parts = self._parts
        try:
            if isinstance(self.failure, StorageError):  # pay for no answer that cannot be recorded
                await parts.journal.append(Event("started"))
            if not await parts.guard.skills.are_ready():  # nor for one that cannot go out
                raise BeaError(f"She is waiting for the check of the skill {parts.guard.skills.absent()[0]}.")
            try:
                await turn.run()
                self._see_to_the_rest(turn)
            except BudgetError as error:
                await self._refuse(turn, error)
            except NoModelError:
                await turn.fail()
                raise
            self.failure = None
            self._apologies.recovered()
        except DamagedError:
            raise
        except Exception as error:
            if not isinstance(error, BeaError):
                log.exception("A turn failed:")
            self.failure = error if isinstance(error, BeaError) else BeaError(explain(error))
            self._not_before = error.retry_at if isinstance(error, NoModelError) else parts.clock.now() + _RETRY_SECONDS
            self._put_back_after(error, self.failure, turn)

    def _put_back_after(self, error: Exception, failure: BeaError, turn: Deliberation) -> None:
        """While a model is down, lines wait for as long as it takes. A try that was paid for counts against them."""
        owed = turn.reading.owed
        was_tried = error.was_tried if isinstance(error, NoModelError) else not isinstance(error, BeaError)
        if not was_tried:
            self._apologies.explain(failure, owed)
            turn.reading.put_back(owed=True)
            return
        was_cut_off = bool(turn.step and turn.step.reached_someone)
        if was_cut_off:
            self._apologies.report_break(failure)
        hopeless = turn.reading.put_back_after_failed_try(at_once=was_cut_off)
        self._apologies.give_up(str(failure), hopeless)
        given_up = {line.seq for line in hopeless}
        self._apologies.explain(failure, [line for line in owed if line.seq not in given_up])

    def _see_to_the_rest(self, turn: Deliberation) -> None:
        """The lines that a finished turn did not settle get another, unless that is hopeless."""
        if not (turn.is_concluded and turn.reading.owed):
            return
        steps = self._parts.config.core.consciousness.burst_steps
        cause = f"Nothing that her model wrote in {steps} steps could be delivered. `bea log` shows what it tried."
        self._apologies.give_up(cause, turn.hopeless)
        turn.reading.settled |= {line.seq for line in turn.hopeless}
        out_of_tries = turn.reading.put_back_after_failed_try(at_once=True)
        self._apologies.give_up("Her model answered others, and had no words for these.", out_of_tries)

    async def _refuse(self, turn: Deliberation, error: BudgetError) -> None:
        """The lines are no longer owed, or midnight would bring answers to a whole day's questions."""
        if turn.reading.owed:
            unanswered = turn.unanswered
            self._apologies.refuse(error, unanswered)
            await turn.finish("over budget" if unanswered else "answered")
        turn.reading.put_back(owed=False, wakes=False)

    async def _expire(self, hold: Hold) -> None:
        await self._parts.clock.sleep(_HOLD_SECONDS)
        self._decide(hold, None)

    def _notice(self, events: Sequence[Event]) -> None:
        parts, amendments, folded = self._parts, {}, []
        limited, now = bool(parts.config.core.attention.guest_turns_per_minute), parts.clock.now()
        for event in events:
            if event.type == "perception":
                self._has_private |= event.audience != PUBLIC
                if event.is_live and not self._releases_hold(event):
                    self._last_line = max(self._last_line, event.seq)
                    if not parts.inbox.admit(event, now, guests_limited=limited):
                        folded.append(event.seq)
            elif event.type == "amendment":
                amendments[event.target] = event
            elif event.type == "mute" and self._moderation.is_muted(event.data["who"]):
                folded += self._drop_lines_of(event.data["who"])
            elif event.type == "pause" and event.paused:
                parts.sink.playback.cancel()
                parts.lanes.stop_all()
                self._withdraw()
            elif event.type == "forgotten":
                self._forget()
            elif event.type == "expired":
                self._outdated = True
            elif event.type == "progress" and self.turn and event.turn == self.turn.id:
                self._apologies.ask_for_patience(event.data.get("waited", 0), self.turn.unanswered)
        if amendments:
            self._amend(amendments)
        if folded:
            parts.journal.post(Event("unowed", data={"settles": folded}))
        self._stir.ring()
        self.progressed.ring()

    def _releases_hold(self, line: Event) -> bool:
        """True if a running turn has the line already."""
        if (hold := self._hold) is None or not hold.is_for(line):
            return False
        in_turn = bool(self.turn and self.turn.hold is hold and self.turn.reading.blocks)
        self._decide(hold, line if in_turn else None)
        return in_turn

    def _withdraw(self) -> None:
        if self.turn:
            self.turn.stop("suspended")

    def _drop_lines_of(self, author: str) -> list[int]:
        dropped = []

        def keep(line: Event) -> Event | None:
            if not line.author or line.author.key != author or line.trust is Trust.OWNER:
                return line
            dropped.append(line.seq)
            return None

        self._parts.inbox.rewrite(keep)
        return dropped

    def _amend(self, amendments: dict[int | None, Event]) -> None:
        def apply(line: Event) -> Event | None:
            line = rows.amended(line, amendments[line.seq]) if line.seq in amendments else line
            return None if line.is_retracted else line

        retractions = [each for each in amendments.values() if each.amended == "retracted"]
        draft = self.turn.reading.draft if self.turn else None
        if self.turn and {each.target for each in retractions} & {line.seq for line in self.turn.reading.lines}:
            self._parts.sink.playback.cancel(self.turn.id)  # or she might read it aloud after all
            self.turn.stop("withdrawn")
        self._stop_reading_out({each.target for each in retractions})
        self._parts.inbox.rewrite(apply)
        self._parts.window.amend(amendments, also=[draft] if draft else [])
        self._handoff.note_retractions(retractions)

    def _stop_reading_out(self, retracted: set[int | None]) -> None:
        """A line that is still being voiced may outlast the turn that wrote it."""
        playback = self._parts.sink.playback
        if retracted and playback.is_busy():
            for block in self._parts.window.blocks:
                for line in block.members:
                    if line.seq in retracted:
                        playback.cancel(block.event.turn, echoing="" if line.is_addressed else line.text)

    def _forget(self) -> None:
        """Rows have left the journal, so everything made from it is read again."""
        self._outdated = True
        self._handoff.abandon()
        self._parts.window.blocks = []
        self._withdraw()
