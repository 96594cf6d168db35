"""Loading the model, and letting a local one read the prompt, before anyone waits for it."""

from bea._contract.turn import View
from bea._core.attention.schedule import Schedule
from bea._core.mind.core_tools import with_core_tools
from bea._core.mind.follower import JournalFollower
from bea._core.mind.tool_runner import ToolRunner
from bea._core.models.pools import Pools
from bea._core.window.prompter import Prompter
from bea._core.window.request import Moment


class Warmer:
    """It gives way as soon as there is a turn to take."""

    def __init__(
        self, pools: Pools, prompter: Prompter, tool_runner: ToolRunner, schedule: Schedule, follower: JournalFollower
    ) -> None:
        self._pools = pools
        self._prompter = prompter
        self._tool_runner = tool_runner
        self._schedule = schedule
        self._follower = follower

    async def warm(self, view: View) -> None:
        limits = await self._pools.limits("mind")
        if self._must_give_way():
            return
        tools = with_core_tools(await self._tool_runner.offered_tools())
        parts = await self._prompter.gather(Moment(view), tools)
        built, _ = self._prompter.request(parts, [], limits)
        await self._pools.warm(built.request, self._must_give_way)

    async def warm_plain_chat(self, view: View) -> None:
        """After a turn. A plain chat has several prompts, and not all of them have read what was just said."""
        limits = await self._pools.limits("mind")
        if limits.plain_chat:
            await self.warm(view)

    def _must_give_way(self) -> bool:
        """A line is waiting, or the window holds something that was forgotten."""
        return self._schedule.has_owed_lines or self._follower.is_outdated
