"""The plan as other skills see it. They find it with `await host.find(PlanService)`."""

from collections.abc import Sequence
from typing import Literal, Protocol, runtime_checkable

import attrs

Status = Literal["pending", "active", "done", "dropped"]


@attrs.frozen
class Objective:
    """One thing that the owner wants her to do today.

    Attributes:
        outcome: how it went, in her words.
        outcome_audience: who may read the outcome.
        changed: when it last changed, in seconds since 1970.
    """

    id: int
    text: str
    detail: str
    status: Status
    outcome: str
    outcome_audience: str
    changed: float

    @property
    def is_open(self) -> bool:
        """Whether it is neither done nor dropped."""
        return self.status in ("pending", "active")


@attrs.frozen
class Today:
    """The whole plan: what the day is about, and the objectives in order."""

    directive: str = ""
    objectives: tuple[Objective, ...] = ()


@runtime_checkable
class PlanService(Protocol):
    """Today's plan, to show or edit at the owner's word. Each change returns the whole plan, or raises BeaError."""

    async def read(self) -> Today:
        """The plan, without the objectives that were finished before today."""

    async def set_directive(self, text: str) -> Today:
        """Say what the day is about. An empty text clears it."""

    async def add(self, text: str, detail: str = "") -> Today:
        """Add an objective at the end."""

    async def update(
        self,
        id: int,
        *,
        text: str | None = None,
        detail: str | None = None,
        status: Status | None = None,
        outcome: str | None = None,
    ) -> Today:
        """Change the given fields of an objective."""

    async def remove(self, id: int) -> Today:
        """Take an objective off the plan."""

    async def reorder(self, ids: Sequence[int]) -> Today:
        """Put those objectives first, in that order."""

    async def reset(self) -> Today:
        """Empty the plan."""
