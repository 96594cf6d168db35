"""Timed tools: they run beside her, and she hears once."""

import contextlib
from collections.abc import Sequence

import anyio
import attrs
from anyio.abc import TaskGroup

from bea._contract.clock import Signal
from bea._contract.errors import StorageError, ToolError
from bea._contract.events import Event
from bea._contract.perception import Perception
from bea._contract.text import clip
from bea._contract.tools import Lane
from bea._core.attention.intake import Intake
from bea._core.journal.journal import Journal
from bea._core.mind.toolbox import Call, Toolbox

AWAITING_APPROVAL = Lane("approval", width=100)
_MAX_PER_LANE = 20
_REPORT_TOKENS = 8000


@attrs.define(eq=False)
class _Action:
    lane: Lane
    scope: anyio.CancelScope = attrs.Factory(anyio.CancelScope)
    approved: bool = False


class Lanes:
    def __init__(self, toolbox: Toolbox, journal: Journal, intake: Intake, tasks: TaskGroup) -> None:
        self._toolbox = toolbox
        self._journal = journal
        self._intake = intake
        self._tasks = tasks
        self.actions: list[_Action] = []
        self.changed = Signal()

    async def restore(self) -> None:
        """What a crash cut short is reported, never run again."""
        for record in await self._journal.pending("action"):
            await self._report(record, f"{record.text}: interrupted by a restart. It may be partly done.")

    def has_room(self, lane: Lane) -> bool:
        return lane.replaces or sum(action.lane.name == lane.name for action in self.actions) < _MAX_PER_LANE

    def record(self, lane: Lane, calls: Sequence[Call]) -> Event:
        """To be journalled before `start`."""
        turn, names = calls[0].turn, ", ".join(call.tool.name for call in calls)
        data = {"pending": True, "lane": lane.name, "trust": int(turn.trust)}
        return Event("action", names, data=data, conversation=turn.conversation, audience=turn.audience)

    def start(self, lane: Lane, calls: Sequence[Call], record: Event) -> None:
        self.actions.append(action := _Action(lane))
        self._tasks.start_soon(self._run, action, calls, record)

    def stop_all(self) -> None:
        for action in self.actions:
            action.scope.cancel()

    async def _run(self, action: _Action, calls: Sequence[Call], record: Event) -> None:
        results: list[str] = []
        with action.scope:
            try:
                for call in filter(self._toolbox.needs_approval, calls):  # before it may hold up the lane
                    await self._toolbox.get_approval(call)
                await self._enter(action)
                for call in calls:
                    results.append(await self._result_of(call))
            except ToolError as error:
                results.append(f"FAILED. {error}")
        if action.scope.cancelled_caught:
            results.append("interrupted")
        results += ["skipped"] * (len(calls) - len(results))
        share = _REPORT_TOKENS // len(calls)
        report = "\n".join(
            f"{call.tool.name}: {clip(result, share)}" for call, result in zip(calls, results, strict=False)
        )
        await self._report(record, clip(report, _REPORT_TOKENS))
        self.actions.remove(action)
        self.changed.ring()

    async def _result_of(self, call: Call) -> str:
        """A call of no skill is the engine's own, and sees to its guard and deadline itself."""
        return await (self._toolbox.run(call) if call.skill else call.tool.run(call.arguments, call.turn))

    async def _enter(self, action: _Action) -> None:
        action.approved = True
        self.actions.remove(action)
        self.actions.append(action)
        while True:
            earlier = self.actions[: self.actions.index(action)]
            ahead = [other for other in earlier if other.approved and other.lane.name == action.lane.name]
            if len(ahead) < action.lane.width:
                return
            if action.lane.replaces:
                ahead[0].scope.cancel()
            await self.changed.wait()

    async def _report(self, record: Event, text: str) -> None:
        trust = record.trust
        report = Perception(
            text, record.conversation, kind="action", addressed=True, audience=record.audience, trust=trust
        )
        with contextlib.suppress(StorageError):  # it stays pending, and is reported at the next start
            await self._intake.perceive(report, settles=[record.seq])
