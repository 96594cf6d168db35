"""The checks that skills add. A check that cannot run holds the line."""

from bea._core.config.store import ConfigStore
from bea._core.journal.notices import Notices
from bea._core.skills.claims import Claims
from bea._core.skills.dispatch import Dispatcher
from bea._core.skills.supervisor import Supervisor

_FAILED = object()
_CHECKS = ("guard", "review_line")


class SkillGuards:
    """Asks each skill's `guard` hook, and knows which skills should be there to ask."""

    def __init__(
        self,
        config: ConfigStore,
        dispatcher: Dispatcher,
        claims: Claims,
        supervisor: Supervisor,
        notices: Notices,
    ) -> None:
        self._config = config
        self._dispatcher = dispatcher
        self._claims = claims
        self._supervisor = supervisor
        self._notices = notices
        self._skills_by_hook: dict[str, list[str]] = {hook: [] for hook in _CHECKS}

    async def restore(self) -> None:
        """A skill that no longer imports cannot show that it guards, so that is remembered."""
        skills = self._config.skills
        for hook in _CHECKS:
            holders = {f"{hook} {each.name}": each.name if each.implements(hook) else "" for each in skills if each.cls}
            await self._claims.record(holders)
            self._skills_by_hook[hook] = [each.name for each in skills if self._claims.holder(f"{hook} {each.name}")]

    def switched_on(self, hook: str) -> list[str]:
        """The skills that are on and have that check, whether or not they are running."""
        return [name for name in self._skills_by_hook[hook] if self._config.current.enabled(name)]

    def absent(self) -> list[str]:
        """The skills that are on and have a check, but are not running."""
        return [name for hook in _CHECKS for name in self.switched_on(hook) if not self._dispatcher.is_running(name)]

    async def are_ready(self) -> bool:
        """It waits a little for one that is starting. The owner is told of one that is not there."""
        if self.absent():
            for hook in _CHECKS:
                await self._supervisor.settled(hook)
        for name in self.absent():
            self._report(name)
        return not self.absent()

    async def objection(self, text: str) -> str | None:
        if not await self.are_ready():
            return "a skill's check is not running"
        answers = await self._dispatcher.call("guard", on_failure=_FAILED, text=text)
        if failed := [name for name, answer in answers if answer is _FAILED]:
            self._report(failed[0])
            return "a skill's check failed"
        return next((str(reason) for _, reason in answers if reason), None)

    def _report(self, name: str) -> None:
        self._notices.tell(
            f"All lines are held back while the skill {name} cannot check them. `bea plugins list` shows why. "
            f"To go on without its check, run `bea plugins disable {name}`."
        )
