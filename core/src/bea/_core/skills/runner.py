"""One skill's life: started, watched, stopped, and restarted whole when it fails."""

import inspect
import logging
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack, asynccontextmanager
from typing import Any

import anyio
import attrs

from bea._contract.clock import Clock, Signal
from bea._contract.errors import BeaError, ConfigError, explain, root_cause
from bea._contract.events import Event, SkillState
from bea._core.config.discovery import Skill
from bea._core.skills.dispatch import Dispatcher

log = logging.getLogger("bea")

_START_SECONDS = 60.0
_STOP_SECONDS = 5.0
_OBSERVE_SECONDS = 30.0
_MAX_BACKOFF_SECONDS = 300.0
_HEALTHY_SECONDS = 60.0
_MAX_UNOBSERVED = 20_000


@attrs.frozen
class SkillStatus:
    name: str
    package: str
    version: str
    summary: str
    builtin: bool
    enabled: bool
    state: SkillState
    error: str | None
    detail: str
    """What the skill last said of itself through `host.status`."""
    front: str = ""
    """The flag that runs it in the terminal's place, if it has one."""


@attrs.frozen
class Wish:
    """What the config asks of a skill that is on."""

    settings: object


class Runner:
    def __init__(
        self,
        skill: Skill,
        dispatcher: Dispatcher,
        clock: Clock,
        make_host: Callable[[str], object],
        changed: Callable[["Runner"], None],
        described: Callable[["Runner"], None],
    ) -> None:
        self.skill = skill
        self.instance: Any = None
        self.state: SkillState = "off"
        self.error = skill.error
        self.detail = ""
        self.perceives = True
        self._dispatcher = dispatcher
        self._clock = clock
        self.make_host = make_host
        self._described = described
        self._changed = changed
        self._wish: Wish | None = None
        self._lived_by: Wish | None = None
        self._failure: BaseException | None = None
        self._closing = False
        self._stir = Signal()
        self._unobserved: deque[Event] | None = None
        self._observable = Signal()
        self._observing = False
        self._observed = Signal()

    @property
    def status(self) -> SkillStatus:
        skill, on = self.skill, self._wish is not None
        about = (skill.name, skill.package, skill.version, skill.summary, skill.builtin)
        return SkillStatus(*about, on, self.state, self.error, self.detail, skill.declares("front", ""))

    @property
    def settled(self) -> bool:
        """It has done what it can about the latest config."""
        return self._wish == self._lived_by and self.state != "starting"

    def disqualify(self, error: str) -> None:
        self.skill, self.error = attrs.evolve(self.skill, cls=None, error=error), error

    def describe(self, detail: str) -> None:
        if detail != self.detail:
            self.detail = detail
            self._described(self)

    def want(self, wish: Wish | None) -> None:
        if wish != self._wish and not self._closing:
            self._wish = wish
            self._stir.ring()

    def close(self) -> None:
        self._closing, self._wish = True, None
        self._stir.ring()

    def fail(self, error: BaseException) -> None:
        self._failure = self._failure or root_cause(error)
        self._stir.ring()

    def failure_as(self, words: str) -> BeaError:
        """Of the same kind as its last failure, which decides the exit code."""
        return ConfigError(words) if isinstance(self._failure, ConfigError) else BeaError(words)

    def offer(self, events: Sequence[Event]) -> None:
        if self._unobserved is not None:
            if len(self._unobserved) < _MAX_UNOBSERVED <= len(self._unobserved) + len(events):
                log.warning("The skill %s observes too slowly, and misses events.", self.skill.name)
            self._unobserved.extend(events)
            self._observable.ring()

    async def until_observed(self) -> None:
        while self._unobserved is not None and (self._unobserved or self._observing):
            await self._observed.wait()

    async def run(self) -> None:
        backoff = 1.0
        while not self._closing:
            wish = self._lived_by = self._wish
            if wish is None:
                self._become("off", self.skill.error)
                await self._stir.wait()
                continue
            began, self._failure = self._clock.now(), None
            await self._live(wish)
            if (failure := self._failure) is None or wish != self._wish:
                backoff = 1.0
                continue
            backoff = 1.0 if self._clock.now() - began > _HEALTHY_SECONDS else backoff
            log.debug("The skill %s failed:", self.skill.name, exc_info=failure)
            self._become("failed", explain(failure))
            hopeless = isinstance(failure, ConfigError | ImportError)
            with self._clock.move_on_after(float("inf") if hopeless else backoff):
                while wish == self._wish:
                    await self._stir.wait()
            backoff = min(backoff * 2, _MAX_BACKOFF_SECONDS)
        self._become("off", None)

    async def _live(self, wish: Wish) -> None:
        self._become("starting", self.error)
        life = anyio.CancelScope(shield=True)  # so that the lifecycle's exit can await, whatever else is cancelled
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._keep_deadlines, wish, life)
            try:
                with life:
                    await self._serve(wish)
            except (Exception, SystemExit) as error:
                self.fail(error)
            self.instance = self._unobserved = None
            self.detail = ""
            tasks.cancel_scope.cancel()

    async def _serve(self, wish: Wish) -> None:
        name = self.skill.name
        self.instance = self._construct(wish.settings)
        with self._dispatcher.registered(name, self.instance):
            lifecycle, perceive, observe = (
                self._dispatcher.implementation(hook, name) for hook in ("lifecycle", "perceive", "observe")
            )
            self._unobserved = deque(maxlen=_MAX_UNOBSERVED) if observe else None
            async with _entered(lifecycle), anyio.create_task_group() as tasks:
                with self._dispatcher.running(name, self.fail):
                    if perceive and self.perceives:
                        tasks.start_soon(self._guarded, perceive)
                    if observe:
                        tasks.start_soon(self._guarded, lambda: self._observe(observe))
                    self._become("running", None)
                    await self._until_over(wish)
                tasks.cancel_scope.cancel()

    def _construct(self, settings: object) -> object:
        if self.skill.cls is None:
            raise ConfigError(self.skill.error)
        offered = {"settings": settings, "host": self.make_host(self.skill.name)}
        asked = inspect.signature(self.skill.cls).parameters
        if strangers := [name for name, p in asked.items() if name not in offered and p.default is p.empty]:
            raise ConfigError(f"Its constructor may ask for `settings` and `host`, not `{strangers[0]}`.")
        return self.skill.cls(**{name: value for name, value in offered.items() if name in asked})

    async def _keep_deadlines(self, wish: Wish, life: anyio.CancelScope) -> None:
        try:
            with self._clock.move_on_after(_START_SECONDS):
                await self._until_over(wish)
            if self.state == "starting":
                if wish == self._wish:
                    self.fail(BeaError(f"It did not start in {_START_SECONDS:g} s."))
                return
            await self._until_over(wish)
            await anyio.sleep(_STOP_SECONDS)  # real seconds: shutting down must not depend on a test's clock
            log.warning("The skill %s did not stop in %g s, and was cancelled.", self.skill.name, _STOP_SECONDS)
        finally:
            life.cancel()

    async def _until_over(self, wish: Wish) -> None:
        while wish == self._wish and self._failure is None:
            await self._stir.wait()

    async def _guarded(self, task: Callable[[], Any]) -> None:
        try:
            await task()
        except (Exception, SystemExit) as error:
            self.fail(error)

    async def _observe(self, observe: Callable[..., Any]) -> None:
        while (events := self._unobserved) is not None:
            if not events:
                self._observing = False
                self._observed.ring()
                await self._observable.wait()
            self._observing = True
            for _ in range(min(len(events), 200)):
                if inspect.isawaitable(pending := observe(event=events.popleft())):
                    await self._dispatcher.await_hook("observe", self.skill.name, pending, _OBSERVE_SECONDS)
            await anyio.lowlevel.checkpoint()

    def _become(self, state: SkillState, error: str | None) -> None:
        self.state, self.error = state, error
        self._changed(self)


@asynccontextmanager
async def _entered(lifecycle: Callable[[], Any] | None) -> AsyncIterator[None]:
    """Like every hook, it may be sync or async."""
    async with AsyncExitStack() as stack:
        if lifecycle:
            manager = lifecycle()
            if inspect.iscoroutine(manager):
                manager = await manager
            if isinstance(manager, AbstractAsyncContextManager):
                await stack.enter_async_context(manager)
            elif isinstance(manager, AbstractContextManager):
                stack.enter_context(manager)
            else:
                raise ConfigError("Its `lifecycle` hook must give a context manager; use `@asynccontextmanager`.")
        yield
