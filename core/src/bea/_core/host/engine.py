"""Putting the parts together, starting them in order, and stopping them so that nothing is lost."""

import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from functools import partial
from typing import Any

import anyio
import filelock
from anyio.abc import TaskGroup

from bea._contract import hookspecs
from bea._contract.clock import Clock
from bea._contract.errors import AlreadyRunningError, StorageError, explain, root_cause
from bea._contract.events import Event
from bea._contract.perception import Perception
from bea._contract.text import clip, quote
from bea._core.attention.inbox import Inbox
from bea._core.attention.intake import Intake
from bea._core.attention.schedule import Schedule
from bea._core.config.store import ConfigStore
from bea._core.expression.sink import Sink
from bea._core.guard.guard import Guard
from bea._core.guard.skill_guards import SkillGuards
from bea._core.guard.slurs import slur_pattern
from bea._core.host.host import Host
from bea._core.host.owner import Owner
from bea._core.journal.database import DamagedError, migrate
from bea._core.journal.journal import Journal
from bea._core.journal.moderation import Moderation
from bea._core.journal.notices import Notices
from bea._core.mind.approvals import Approvals
from bea._core.mind.faculties import Faculties
from bea._core.mind.lanes import Lanes
from bea._core.mind.mind import Mind
from bea._core.mind.mixed_lines import MixedLines
from bea._core.mind.relay import Relay
from bea._core.mind.toolbox import Toolbox
from bea._core.models.background_calls import Chores
from bea._core.models.budget import Budget
from bea._core.models.pools import Pools
from bea._core.models.roster import Roster
from bea._core.models.watches import Watches
from bea._core.skills.claims import Claims
from bea._core.skills.dispatch import Dispatcher
from bea._core.skills.supervisor import Supervisor
from bea._core.skills.tool_names import ToolNames
from bea._core.skills.watchdog import watch_loop
from bea._core.upkeep.caretaker import take_care
from bea._core.upkeep.opening import open_journal
from bea._core.window.handoff import Handoff
from bea._core.window.prompt import Prompter
from bea._core.window.window import Window

log = logging.getLogger("bea")
_FLUSH_SECONDS = 3.0
_FINISH_SECONDS = 30.0


@contextlib.asynccontextmanager
async def open_engine(config: ConfigStore, clock: Clock) -> AsyncIterator["Engine"]:
    """An engine that is asleep: it reads and writes beside a running Bea. `wake` makes it the running one."""
    lock = config.home.lock("mind")
    try:
        async with open_journal(config.home, clock) as journal, _engine_on(journal, config, clock, lock) as engine:
            yield engine
    finally:
        lock.release()


@contextlib.asynccontextmanager
async def _engine_on(
    journal: Journal, config: ConfigStore, clock: Clock, lock: filelock.FileLock
) -> AsyncIterator["Engine"]:
    try:
        async with journal.writing(), anyio.create_task_group() as tasks:
            engine = Engine(config, journal, clock, lock, tasks)
            await engine._open()
            try:
                yield engine
            finally:
                with anyio.CancelScope(shield=True):
                    await engine._close()
                tasks.cancel_scope.cancel()
    except BaseExceptionGroup as group:
        raise root_cause(group) from None


class Engine:
    def __init__(
        self, config: ConfigStore, journal: Journal, clock: Clock, lock: filelock.FileLock, tasks: TaskGroup
    ) -> None:
        self.config, self.journal, self.clock = config, journal, clock
        self.dispatcher = dispatcher = Dispatcher(clock, hookspecs)
        self._claims = Claims(journal.storage)
        self.moderation = moderation = Moderation(journal, clock)
        skill_guards = SkillGuards(config, dispatcher, self._claims, self._until_guards_start, self._tell_owner)
        self.guard = guard = Guard(config, skill_guards, lambda: moderation.note)
        self.notices = notices = Notices(journal, clock, guard.redact)
        self.supervisor = Supervisor(config, dispatcher, journal, notices, clock, partial(Host, self))
        self.sink = sink = Sink(
            journal, dispatcher, guard, moderation, clock, tasks, self._report_undelivered, notices.tell
        )
        self.intake = intake = Intake(journal, config, moderation, guard, clock, sink.tell)

        self.budget = Budget(journal, config, notices, clock)
        self.roster = roster = Roster(dispatcher, self.supervisor, config, journal, clock)
        watches = Watches(roster, journal, config, clock)
        self.pools = pools = Pools(roster, config, self.budget, notices, watches, clock)
        self.chores = Chores(pools, guard)

        self.approvals = Approvals(dispatcher, journal, config, clock)
        tool_names = ToolNames(dispatcher, config, self._claims, notices.tell)
        toolbox = Toolbox(dispatcher, tool_names, self.approvals, guard, config, clock)
        self.lanes = Lanes(toolbox, journal, intake, tasks)
        self.window = window = Window(journal)
        prompter, inbox = Prompter(dispatcher, config, moderation, guard, notices, clock), Inbox()
        self.handoff = Handoff(
            window, journal, pools, self.chores, config, clock, lambda: prompter.last_preamble_tokens
        )
        self.schedule = Schedule(inbox, config, clock)
        attention = (inbox, self.schedule, intake.threads)
        privacy = (Relay(self.approvals, sink, journal, intake), MixedLines(inbox, intake, journal.reader))
        faculties = Faculties(
            config, clock, journal, *attention, window, prompter, pools, toolbox, self.lanes, guard, sink, *privacy
        )
        self.mind = Mind(faculties, self.handoff, moderation, roster, notices)

        self.owner = Owner(self)
        self.awake = False
        self._lock, self._tasks = lock, tasks
        self._thinking = anyio.CancelScope()
        self._stopped = anyio.Event()
        self._failure: BaseException | None = None

    async def wake(self, *, perceiving: bool = True, patience: float = 0.0) -> None:
        """Take the home's lock, start the skills, and think."""
        try:
            await anyio.to_thread.run_sync(partial(self._lock.acquire, timeout=patience))
        except filelock.Timeout:
            cure = "Talk to her with `bea ask`, or set BEA_HOME to run a second one."
            raise AlreadyRunningError(f"Bea is already running in {self.config.home.path}. {cure}") from None
        self.awake = True
        await self.journal.catch_up()
        await self.mind.restore()
        await anyio.to_thread.run_sync(slur_pattern)  # compiled now, not under her first line
        await self.sink.start()
        await self.journal.append(Event("started"))
        self.supervisor.start_all(perceiving=perceiving)
        self._start(self._think)
        self._start(partial(self.config.watch, self.clock, self.notices.tell))
        self._start(partial(watch_loop, self.config.skills, self._name_blocker))
        self._start(partial(take_care, self.config, self.journal, self.notices, self.clock))

    @contextlib.asynccontextmanager
    async def beside(self, changes: Mapping[str, Any]) -> AsyncIterator["Engine"]:
        """A sleeping engine in the same home, with other settings."""
        config = await anyio.to_thread.run_sync(self.config.trial, changes)
        for secret in config.current.secrets - self.config.current.secrets:
            self.guard.keep_secret(secret)  # the log is masked by this engine
        async with open_engine(config, self.clock) as engine:
            yield engine

    def stop(self, failure: BaseException | None = None) -> None:
        self._failure = self._failure or failure
        self._stopped.set()

    async def until_stopped(self) -> None:
        await self._stopped.wait()
        if self._failure:
            raise self._failure

    async def finish(self) -> None:
        """Answer what is owed, give running actions a little time, and deliver."""
        try:
            await self.mind.pay_debts()
            with self.clock.move_on_after(_FINISH_SECONDS):
                while self.lanes.actions:
                    await self.lanes.changed.wait()
                    await self.mind.pay_debts()
        finally:
            await self.sink.flush(_FINISH_SECONDS)

    async def _open(self) -> None:
        self.journal.on_fault = self._on_fault
        self.config.listen(self._set_zone)
        for skill in self.config.skills:
            try:
                if own_hooks := skill.declares("hookspecs"):
                    self.dispatcher.add_hookspecs(own_hooks)
                if migrations := skill.declares("migrations"):
                    await self.journal.storage.write(partial(migrate, owner=skill.name, migrations=migrations))
            except DamagedError:
                raise
            except Exception as error:
                self.supervisor.runners[skill.name].disqualify(f"It could not be set up: {explain(error)}")
        for part in (self._claims, self.guard.skills, self.notices, self.moderation, self.budget):
            await part.restore()
        self._start(self.supervisor.run)
        self._start(self.journal.follow_other_processes)

    async def _close(self) -> None:
        self._thinking.cancel()
        self.lanes.stop_all()
        with contextlib.suppress(StorageError):
            await self.journal.append()  # what was posted before is committed, and observed, first
        await self.sink.flush(_FLUSH_SECONDS)
        await self.supervisor.close()

    async def _think(self) -> None:
        with self._thinking:
            await self.supervisor.settled()  # so that the first turn has every tool and outlet
            await self.mind.run()

    def _start(self, task: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            try:
                await task()
            except Exception as error:  # stop in good order, rather than by cancellation
                self.stop(root_cause(error))

        self._tasks.start_soon(run)

    async def _until_guards_start(self) -> None:
        await self.supervisor.settled("guard")

    def _tell_owner(self, text: str) -> None:
        self.notices.tell(text)

    def _set_zone(self) -> None:
        self.clock.zone = self.config.core.zone()

    def _on_fault(self, error: StorageError) -> None:
        if isinstance(error, DamagedError):
            self.stop(error)
        else:
            self.notices.tell(str(error), stored=False)

    def _name_blocker(self, skill: str, place: str) -> None:
        self.notices.tell(f"The skill {skill} held everything up, in {place}.", key=f"blocked {skill}")

    async def _report_undelivered(self, message: Event, why: str) -> None:
        if not message.notice:
            text = f"Your {message.type} {quote(clip(message.text, 30))} was not delivered. {why}"
            asked = bool(message.data.get("asked"))
            report = Perception(
                text, message.conversation, kind="action", addressed=asked, salience=0, audience=message.audience
            )
            await self.intake.perceive(report)
