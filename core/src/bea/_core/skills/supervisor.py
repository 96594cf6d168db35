"""Keeping the running skills in line with the config."""

from collections.abc import Callable, Sequence

import anyio

from bea._contract.clock import Clock
from bea._contract.events import Event
from bea._core.config.store import ConfigStore
from bea._core.journal.journal import Journal
from bea._core.journal.notices import Notices
from bea._core.skills.dispatch import Dispatcher
from bea._core.skills.runner import SkillRunner, SwitchedOn
from bea._core.skills.status import StatusReporter

_SETTLE_SECONDS = 5.0
_DRAIN_SECONDS = 2.0


class Supervisor:
    """Has a runner for each installed skill, on or off."""

    def __init__(
        self,
        config: ConfigStore,
        dispatcher: Dispatcher,
        journal: Journal,
        notices: Notices,
        clock: Clock,
        host_for: Callable[[str], object],
    ) -> None:
        self._config = config
        self._journal = journal
        self._reporter = StatusReporter(journal, notices)
        self.runners = {
            skill.name: SkillRunner(skill, dispatcher, self._reporter, clock, host_for) for skill in config.skills
        }
        self._runs_all = False
        self._closed = anyio.Event()
        config.listen(self._follow_config)

    async def run(self) -> None:
        """Until `close`. Only model providers run before `start_all`."""
        self._journal.listen(self._offer)
        try:
            async with anyio.create_task_group() as tasks:
                for runner in self.runners.values():
                    tasks.start_soon(runner.run)
        finally:
            self._closed.set()

    def start_all(self, *, perceiving: bool) -> None:
        self._runs_all = True
        for runner in self.runners.values():
            runner.perceives = perceiving
        self._follow_config()

    def _follow_config(self) -> None:
        config = self._config.current
        for name, runner in self.runners.items():
            wanted = config.enabled(name) and (self._runs_all or _has_hook(runner, "models"))
            runner.want(SwitchedOn(config.skills[name]) if wanted else None)

    async def settled(self, hook: str = "") -> None:
        """Wait a little for the skills, or those with that hook, to catch up with the config."""
        runners = [runner for runner in self.runners.values() if not hook or _has_hook(runner, hook)]
        with anyio.move_on_after(_SETTLE_SECONDS):
            while not all(runner.settled for runner in runners):
                await self._reporter.changed.wait()

    async def close(self) -> None:
        """Let the observers see what has happened, then stop every skill."""
        with anyio.move_on_after(_DRAIN_SECONDS):
            for runner in self.runners.values():
                if runner.observer:
                    await runner.observer.until_caught_up()
        for runner in self.runners.values():
            runner.close()
        await self._closed.wait()

    def _offer(self, events: Sequence[Event]) -> None:
        for runner in self.runners.values():
            if runner.observer:
                runner.observer.offer(events)


def _has_hook(runner: SkillRunner, hook: str) -> bool:
    return bool(runner.skill.declares(hook)) or runner.skill.implements(hook)
