"""Keeping the running skills in line with the config, and the owner told of failures."""

from collections.abc import Callable, Sequence

import anyio

from bea._contract.clock import Clock, Signal
from bea._contract.events import Event
from bea._core.config.store import ConfigStore
from bea._core.journal.journal import Journal
from bea._core.journal.notices import Notices
from bea._core.skills.dispatch import Dispatcher
from bea._core.skills.runner import Runner, Wish

_SETTLE_SECONDS = 5.0
_DRAIN_SECONDS = 2.0


class Supervisor:
    def __init__(
        self,
        config: ConfigStore,
        dispatcher: Dispatcher,
        journal: Journal,
        notices: Notices,
        clock: Clock,
        make_host: Callable[[str], object],
    ) -> None:
        self._config = config
        self._journal = journal
        self._notices = notices
        self._changed = Signal()
        self._reported: dict[str, str] = {}
        self.runners = {
            s.name: Runner(s, dispatcher, clock, make_host, self._report, self._show) for s in config.skills
        }
        self._all = False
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
        self._all = True
        for runner in self.runners.values():
            runner.perceives = perceiving
        self._follow_config()

    def _follow_config(self) -> None:
        config = self._config.current
        for name, runner in self.runners.items():
            wanted = config.enabled(name) and (self._all or _has_hook(runner, "models"))
            runner.want(Wish(config.skills[name]) if wanted else None)

    async def settled(self, hook: str = "") -> None:
        """Wait a little for the skills, or those with that hook, to catch up with the config."""
        runners = [runner for runner in self.runners.values() if not hook or _has_hook(runner, hook)]
        with anyio.move_on_after(_SETTLE_SECONDS):
            while not all(runner.settled for runner in runners):
                await self._changed.wait()

    async def close(self) -> None:
        """Let the observers see what has happened, then stop every skill."""
        with anyio.move_on_after(_DRAIN_SECONDS):
            for runner in self.runners.values():
                await runner.until_observed()
        for runner in self.runners.values():
            runner.close()
        await self._closed.wait()

    def _offer(self, events: Sequence[Event]) -> None:
        for runner in self.runners.values():
            runner.offer(events)

    def _show(self, runner: Runner) -> None:
        self._journal.publish(Event("status", runner.detail, data={"name": runner.skill.name}))

    def _report(self, runner: Runner) -> None:
        self._changed.ring()
        name = runner.skill.name
        event = Event("skill", self._notices.redact(runner.error or ""), data={"name": name, "state": runner.state})
        self._journal.publish(event)
        # Failing and recovering are stored, so that `bea plugins list` sees them from another process.
        if runner.state == "failed" and self._reported.get(name) != event.text:
            self._reported[name] = event.text
            self._journal.post(event)
            self._notices.tell(f"The skill {name} failed. {event.text}", key=f"skill {name}")
        elif runner.state == "running" and name in self._reported:
            del self._reported[name]
            self._journal.post(event)


def _has_hook(runner: Runner, hook: str) -> bool:
    return bool(runner.skill.declares(hook)) or runner.skill.implements(hook)
