"""Delivering messages and reactions: written first, sent in order, marked after."""

import contextlib
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Sequence

import attrs
from anyio.abc import TaskGroup

from bea._contract.clock import Clock, Signal
from bea._contract.errors import DeliveryError, StorageError, explain
from bea._contract.events import Event
from bea._contract.outlet import Message, Outlet
from bea._core.expression.directory import Directory
from bea._core.expression.pacer import Pacer
from bea._core.expression.split import split_message
from bea._core.guard.skill_guards import SkillGuards
from bea._core.journal import rows
from bea._core.journal.journal import Journal
from bea._core.journal.moderation import Moderation
from bea._core.skills.dispatch import Dispatcher

log = logging.getLogger("bea")
_MAX_PER_CONVERSATION = 100
_ROOM_FOR_NOTICES = 10  # beyond that, so that held posts cannot crowd out the word that they are held
_MAX_CONVERSATIONS = 2000
_ATTEMPTS = 6
_ATTEMPT_SECONDS = 30.0
_STALE_SECONDS = 24 * 3600.0
_OUTLET_WAIT_SECONDS = 600.0


class Outbox:
    def __init__(
        self,
        journal: Journal,
        dispatcher: Dispatcher,
        guards: SkillGuards,
        moderation: Moderation,
        clock: Clock,
        tasks: TaskGroup,
        report_failure: Callable[[Event, str], Awaitable[None]],
        report_held: Callable[[Event, str], None],
    ) -> None:
        self._guards = guards
        self._report_held = report_held
        self._journal = journal
        self._dispatcher = dispatcher
        self._moderation = moderation
        self._clock = clock
        self._tasks = tasks
        self._report_failure = report_failure
        self._pacer = Pacer(clock)
        self._queues: dict[str, deque[Event]] = {}
        self._pieces_sent: dict[int, int] = {}
        self._skills_changed = Signal()
        self._may_go_on = Signal()
        self.changed = Signal()

    async def start(self) -> None:
        """Resume what a crash left unsent, and from now on send whatever is journalled."""
        unsent = await self._journal.pending("message", "reaction")
        where, seqs = (f"target {rows.AMONG} AND +type = 'delivery'", rows.listed(event.seq for event in unsent))
        for delivery in await self._journal.storage.read(lambda db: rows.select(db, where, [seqs])):
            target = delivery.target or 0
            self._pieces_sent[target] = max(self._pieces_sent.get(target, 0), delivery.data["pieces"])
        self._journal.listen(self._notice)
        self._notice(unsent)

    def has_room(self, conversation: str, *, for_notice: bool = False) -> bool:
        waiting = len(self._queues.get(conversation, ()))
        most = _MAX_PER_CONVERSATION + (_ROOM_FOR_NOTICES if for_notice else 0)
        return waiting < most and (waiting > 0 or len(self._queues) < _MAX_CONVERSATIONS)

    def waiting(self, turn: str | None = None) -> list[str]:
        """The conversations with something still to be sent."""
        return [key for key, queue in self._queues.items() if any(turn in (None, event.turn) for event in queue)]

    def add(self, event: Event) -> None:
        if event.conversation not in self._queues:
            self._queues[event.conversation] = deque()
            self._tasks.start_soon(self._drain, event.conversation)
        self._queues[event.conversation].append(event)
        self._may_go_on.ring()

    def _notice(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.type in ("message", "reaction") and event.is_pending:
                self.add(event)
            elif event.type == "skill":
                self._skills_changed.ring()
            if event.type in ("skill", "pause"):
                self._may_go_on.ring()

    async def _drain(self, conversation: str) -> None:
        queue = self._queues[conversation]
        while queue:
            event = await self._next_in(queue)
            try:
                await self._deliver(event)
            except DeliveryError as error:
                log.warning("Could not deliver to %s: %s", conversation, error)
                await self._mark(event, 0, done=True, error=str(error))
                with contextlib.suppress(StorageError):
                    await self._report_failure(event, str(error))
            queue.remove(event)
            self._pieces_sent.pop(event.seq, None)
            self.changed.ring()
        del self._queues[conversation]

    async def _next_in(self, queue: deque[Event]) -> Event:
        """The oldest. While that is held, the engine's own notices pass it: they say why, and how to end it."""
        while True:
            changed = self._may_go_on.next()
            if not await self._is_held(queue[0]):
                return queue[0]
            if notice := next(filter(_is_from_engine, queue), None):
                return notice
            await changed.wait()

    async def _is_held(self, event: Event) -> bool:
        if _is_from_engine(event):
            return False
        return self._moderation.paused or ("post" in event.data and not await self._guards.are_ready())

    async def _deliver(self, event: Event) -> None:
        if "post" in event.data and (objection := await self._guards.objection(event.text)):
            self._report_held(event, objection)
            raise DeliveryError("The guard held it back.", final=True)
        _, outlet = await self._outlet(event)
        text = " ".join(event.text.split()) if outlet.single_line else event.text
        pieces = split_message(text, outlet.max_length, outlet.length) if event.type == "message" else [text]
        for number in range(self._pieces_sent.get(event.seq, 0), len(pieces)):
            reply_to = event.reply_to if number == 0 else None
            piece = Message(event.conversation, pieces[number], f"{event.id}-{number}", reply_to, bool(event.notice))
            await self._send(event, piece)
            await self._mark(event, number + 1, done=number + 1 == len(pieces))

    async def _send(self, event: Event, piece: Message) -> None:
        for attempt in range(1, _ATTEMPTS + 1):
            skill, outlet = await self._outlet(event)
            await self._pacer.wait(outlet, event.conversation)
            if not _is_from_engine(event):
                await self._moderation.until_unpaused()
            try:
                with self._dispatcher.on_behalf_of(skill), self._clock.move_on_after(_ATTEMPT_SECONDS):
                    await _hand_over(outlet, event, piece)
                    return
                failure = DeliveryError("The platform did not answer.")
            except DeliveryError as error:
                failure = error
            except Exception as error:
                failure = DeliveryError(explain(error))
            if failure.final or attempt == _ATTEMPTS:
                raise failure
            await self._clock.sleep(min(failure.retry_after or 2.0 ** (attempt - 1), 3600.0))

    async def _outlet(self, event: Event) -> tuple[str, Outlet]:
        """Its skill may be restarting."""
        if self._clock.now() - event.ts > _STALE_SECONDS:
            raise DeliveryError("It waited more than a day.", final=True)
        with self._clock.move_on_after(_OUTLET_WAIT_SECONDS):
            while True:
                changed = self._skills_changed.next()
                if found := (await Directory.gather(self._dispatcher)).writing_to(event.conversation):
                    return found
                await changed.wait()
        raise DeliveryError("No running skill can write there.", final=True)

    async def _mark(self, event: Event, pieces: int, *, done: bool, error: str = "") -> None:
        if event.seq:
            data = {"pieces": pieces, "settles": [event.seq] if done else []}
            mark = Event("delivery", error, data=data, conversation=event.conversation, audience=event.audience)
            with contextlib.suppress(StorageError):  # the owner has been told of the disk; go on sending
                await self._journal.append(attrs.evolve(mark, target=event.seq, turn=event.turn))


def _is_from_engine(event: Event) -> bool:
    """Neither she nor a skill wrote it."""
    return bool(event.notice) and "post" not in event.data


async def _hand_over(outlet: Outlet, event: Event, piece: Message) -> None:
    if event.type == "message" and outlet.send:
        await outlet.send(piece)
    elif outlet.react:
        await outlet.react(event.conversation, event.reply_to or "", event.text)
