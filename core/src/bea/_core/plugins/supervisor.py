"""Keeping the running skills in line with the config, and the owner told of failures."""

from collections.abc import Callable, Sequence

import anyio

from bea._core.clock import Clock, Signal
from bea._core.config.store import ConfigStore
from bea._core.events import Event
from bea._core.journal.journal import Journal
from bea._core.plugins.dispatch import Dispatcher
from bea._core.plugins.runner import Runner, Wish
from bea._core.upkeep.notices import Notices

_SETTLE_SECONDS = 5.0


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
        self.runners = {s.name: Runner(s, dispatcher, clock, make_host, self._report) for s in config.skills}

    async def run(self, *, perceiving: bool) -> None:
        """Until `close`."""
        self._journal.listen(self._offer)
        async with anyio.create_task_group() as tasks:
            for runner in self.runners.values():
                runner.perceives = perceiving
                tasks.start_soon(runner.run)

    def follow_config(self) -> None:
        config = self._config.current
        for name, runner in self.runners.items():
            runner.want(Wish(config.skills[name]) if config.enabled(name) else None)

    async def settled(self, hook: str = "") -> None:
        """Wait a little for the skills, or those with that hook, to catch up with the config."""
        runners = [runner for runner in self.runners.values() if not hook or runner.skill.declares(hook)]
        with anyio.move_on_after(_SETTLE_SECONDS):
            while not all(runner.settled for runner in runners):
                await self._changed.wait()

    def close(self) -> None:
        for runner in self.runners.values():
            runner.close()

    def _offer(self, events: Sequence[Event]) -> None:
        for runner in self.runners.values():
            runner.offer(events)

    def _report(self, runner: Runner) -> None:
        self._changed.ring()
        name = runner.skill.name
        event = Event("skill", runner.error or "", data={"name": name, "state": runner.state})
        # Failing and recovering are stored, so that `bea plugins list` sees them from another process.
        if runner.state == "failed" and self._reported.get(name) != event.text:
            self._reported[name] = event.text
            self._journal.post(event)
            self._notices.tell(f"The skill {name} failed. {event.text}", key=f"skill {name}")
        elif runner.state == "running" and self._reported.pop(name, None):
            self._journal.post(event)
        else:
            self._journal.publish(event)
