"""Asking the skills that review her public lines. While one of them cannot answer, nothing passes."""

import math
from collections.abc import Sequence

import attrs

from bea._contract.clock import Clock, Signal
from bea._contract.events import Event
from bea._core.guard.skill_guards import SkillGuards
from bea._core.journal.journal import Journal
from bea._core.skills.dispatch import Dispatcher

_LONGEST_SECONDS = 24 * 3600.0
_LOOK_SECONDS = 10.0
_NO_ANSWER = object()


class Reviewers:
    """The skills that have a `review_line` hook."""

    def __init__(self, guards: SkillGuards, dispatcher: Dispatcher, journal: Journal, clock: Clock) -> None:
        self._guards = guards
        self._dispatcher = dispatcher
        self._clock = clock
        self._skills_changed = Signal()
        journal.listen(self._follow)

    @property
    def names(self) -> list[str]:
        """Of those that are switched on."""
        return self._guards.switched_on("review_line")

    async def wait_in(self, conversation: str) -> float | None:
        """How long a public line there is likely to wait. None if nobody reviews that place."""
        waits = dict(await self._dispatcher.call("review_wait", on_failure=math.inf, conversation=conversation))
        for name in self.names:
            can_say = self._dispatcher.is_running(name) and self._dispatcher.implementation("review_wait", name)
            if not can_say:
                waits[name] = math.inf
        seconds = [wait if isinstance(wait, int | float) and wait >= 0 else math.inf for wait in waits.values()]
        return sum(seconds) if seconds else None

    async def decide(self, line: Event) -> str | None:
        """The words that all of them let pass. None if one drops the line, or is switched off first."""
        words = None
        for name in self.names:
            words = await self._ask(name, attrs.evolve(line, text=words or line.text))
            if not words:
                return None
        return words

    async def _ask(self, name: str, line: Event) -> str | None:
        while name in self.names and self._clock.now() < line.ts + _LONGEST_SECONDS:
            changed = self._skills_changed.next()
            hook = self._dispatcher.implementation("review_line", name)
            if hook and self._dispatcher.is_running(name):
                answer = await self._dispatcher.ask(hook, _LONGEST_SECONDS, on_failure=_NO_ANSWER, line=line)
                if answer is not _NO_ANSWER:
                    return answer if isinstance(answer, str) else None
            with self._clock.move_on_after(_LOOK_SECONDS):
                await changed.wait()
        return None

    def _follow(self, events: Sequence[Event]) -> None:
        if any(event.type == "skill" for event in events):
            self._skills_changed.ring()
