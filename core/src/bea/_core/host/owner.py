"""The owner's controls, for skills that give them a place to stand: a terminal, a dashboard, a slash command."""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import anyio
import attrs
import filelock

from bea._contract.errors import AlreadyRunningError
from bea._contract.events import UNNAMED_OWNER, Author, Event, Trust
from bea._core.attention.orders import NOTE_MINUTES
from bea._core.config.describe import SettingView, describe
from bea._core.config.prompts import bring_up_to_date
from bea._core.config.store import PromptName
from bea._core.host.doctor import Finding, check_skill
from bea._core.host.mind_check import check_mind
from bea._core.host.skill_setup import Setup
from bea._core.models.budget import Spend
from bea._core.sandbox.sandbox import Sandbox
from bea._core.skills.runner import SkillStatus
from bea._core.upkeep.backups import make_backup
from bea._core.upkeep.forgetting import forget_people
from bea._core.upkeep.preview import ForgettingPreview, preview_forgetting
from bea.llm import Provider, ToolSpec

if TYPE_CHECKING:
    from bea._core.host.engine import Engine

_DELIVERY_SECONDS = 60.0


@attrs.frozen
class MindStatus:
    """Attributes:
    failure: why her last turn could not be taken.
    models: the mind's pool.
    window_start: perceptions before this seq are no longer in the window word for word.
    recaps: the latest `[EARLIER]` of each audience.
    budget_used: the share of the tighter daily cap that is gone; 0 with no cap.
    """

    state: Literal["idle", "thinking", "speaking", "paused"]
    failure: str | None
    models: tuple[str, ...]
    window_tokens: int
    window_limit: int
    window_start: int
    handing_off: bool
    recaps: tuple[Event, ...]
    note: str
    muted: tuple[str, ...]
    budget_used: float


class Owner:
    """Each method raises BeaError with a message for the owner."""

    def __init__(self, engine: "Engine") -> None:
        self._engine = engine

    @property
    def author(self) -> Author:
        """The owner at this machine."""
        return Author("local", "owner", self._engine.config.core.persona.owner_name or UNNAMED_OWNER, Trust.OWNER)

    async def status(self) -> MindStatus:
        engine = self._engine
        mind, window, speaking = engine.mind, engine.window, engine.sink.playback.is_busy()
        return MindStatus(
            "paused" if mind.is_stopped else "speaking" if speaking else "thinking" if mind.turn else "idle",
            engine.guard.redact(str(mind.failure)) if mind.failure else None,
            await engine.pools.specs("mind"),
            window.tokens,
            await engine.pools.window_tokens(),
            window.start,
            engine.handoff.running,
            tuple(window.recaps.values()),
            engine.moderation.note,
            tuple(engine.moderation.muted),
            engine.budget.used,
        )

    async def pause(self, paused: bool = True) -> None:
        await self._engine.moderation.set_paused(paused)

    async def mute(self, who: str, minutes: float | None = None) -> str:
        """By name or `platform:id`, which it returns. None is for good; 0 minutes unmutes."""
        key = await self._engine.moderation.identify(who)
        await self._engine.moderation.mute(key, minutes)
        return key

    async def direct(self, note: str, minutes: float = NOTE_MINUTES) -> None:
        """Set the director's note, or with no text clear it."""
        await self._engine.moderation.direct(note, minutes)

    async def spend(self, days: int = 1) -> list[Spend]:
        return await self._engine.budget.report(days)

    def skills(self) -> list[SkillStatus]:
        statuses = (runner.status for runner in self._engine.supervisor.runners.values())
        return [attrs.evolve(each, error=each.error and self._engine.guard.redact(each.error)) for each in statuses]

    def settings(self) -> list[SettingView]:
        """Every setting of the core and of each installed skill, with the secrets masked."""
        return describe(self._engine.config)

    async def validate(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Raise ConfigError if the config would not load with these changes. Return them by path, not by alias."""
        config = self._engine.config
        await anyio.to_thread.run_sync(config.trial, changes)
        return {config.setting(key).path: value for key, value in changes.items()}

    async def save(self, changes: Mapping[str, Any]) -> None:
        """Change settings by path, all or none. None resets one. A skill whose settings change is restarted."""
        with anyio.CancelScope(shield=True):  # the caller may be the skill that restarts
            await anyio.to_thread.run_sync(self._engine.config.save, changes)
            await self._engine.config.reload()

    def prompt(self, name: PromptName) -> str:
        prompts = self._engine.config.prompts
        return prompts.soul if name == "soul" else prompts.manual

    async def save_prompt(self, name: PromptName, text: str) -> None:
        await anyio.to_thread.run_sync(self._engine.config.save_prompt, name, text)
        await self._engine.config.reload()

    async def check(self, skill: str | None = None, *, trying: Mapping[str, Any] | None = None) -> list[Finding]:
        """Run that skill's `doctor`, on or off. With no skill, let her take one real turn in a sandbox.

        `trying` holds settings, by path, that apply to this check alone.
        """
        if not trying:
            return await (check_skill(self._engine, skill) if skill else check_mind(self._engine))
        async with self._engine.beside(trying) as engine:
            return await engine.owner.check(skill)

    def sandbox(
        self,
        settings: Mapping[str, Any] | None = None,
        *,
        stand_ins: Sequence[ToolSpec] = (),
        result: Callable[[str], str] = lambda tool: "ok",
    ) -> AbstractAsyncContextManager[Sandbox]:
        """A throwaway Bea with her prompts, settings and models, and no past. Only what it spends is kept.

        It delivers nothing and connects to no platform. Skills that declare `sandbox_safe` run in it. Of the others
        it has the rules and the tools, but those tools are not run.

        Args:
            settings: by path, for the sandbox alone.
            stand_ins: more tools to offer her.
            result: from the name of a tool that is not run to what she is told. It may raise ToolError.
        """
        from bea._core.sandbox.opening import open_sandbox  # it makes an engine, and an engine makes an Owner

        return open_sandbox(self._engine, settings or {}, stand_ins, result)

    async def providers(self) -> list[Provider]:
        """The model providers of the skills that are on."""
        await self._engine.supervisor.settled("models")
        return [provider for _, provider in await self._engine.dispatcher.gather("models", Provider)]

    def setups(self) -> dict[str, Setup]:
        """What each installed skill declares as its `setup`, by the skill's name."""
        return {skill.name: skill.declares("setup") for skill in self._engine.config.skills if skill.declares("setup")}

    async def prepare(self, skill: str) -> None:
        """Run the `prepare` of that skill's setup, if it has one."""
        if prepare := self.setups()[skill].prepare:
            await prepare(self._engine.supervisor.runners[skill].make_host(skill))

    async def rehearse(self, skill: str) -> str:
        """Run the `rehearse` of that skill's setup, if it has one, and return what it says."""
        rehearse = self.setups()[skill].rehearse
        return await rehearse(self._engine.supervisor.runners[skill].make_host(skill)) if rehearse else ""

    async def update_prompts(self) -> list[str]:
        """Merge this version's prompts with the owner's edits, and say what became of each that changed."""
        return await anyio.to_thread.run_sync(lambda: list(bring_up_to_date(self._engine.config.home)))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """For a command: start her in this process, until the command ends. Raises AlreadyRunningError.

        The block begins once the skills have started, and ends once what she said in it has been delivered.
        """
        await self._engine.wake()
        await self._engine.supervisor.settled()
        yield
        await self._engine.sink.flush(_DELIVERY_SECONDS)

    @contextmanager
    def keeping_stopped(self) -> Iterator[None]:
        """For a command: no Bea can start in this home during the block. Raises AlreadyRunningError."""
        lock = self._engine.config.home.lock("mind")
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise AlreadyRunningError("Bea is running. Stop her, and try again.") from None
        try:
            yield
        finally:
            lock.release()

    async def preview_forget(self, *authors: str) -> ForgettingPreview:
        """What `forget` would remove. It changes nothing."""
        return await preview_forgetting(self._engine.config, self._engine.journal, authors)

    async def forget(self, *authors: str) -> int:
        """Remove those accounts' lines, by `platform:id`, and what came of them. Returns how many events left."""
        return await forget_people(self._engine.config, self._engine.journal, authors, self._engine.clock.now())

    async def backup(self, path: Path | None = None) -> Path:
        return await anyio.to_thread.run_sync(make_backup, self._engine.config, self._engine.clock.now(), path)
