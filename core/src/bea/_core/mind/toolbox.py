"""Running skills' tools: who may call which, and what she gets back."""

import json
import logging
from collections.abc import Sequence

import anyio
import attrs

from bea._contract.approval import Approval
from bea._contract.attachments import ID_LENGTH, Attachment, File, Shown, hash_of
from bea._contract.clock import Clock
from bea._contract.errors import BeaError, ToolError, explain
from bea._contract.text import quote
from bea._contract.tools import Arguments, Tool
from bea._contract.turn import Turn
from bea._core.config.store import ConfigStore
from bea._core.guard.guard import Guard
from bea._core.mind.approvals import Approvals, askers_of
from bea._core.skills.dispatch import Dispatcher
from bea._core.skills.tool_names import OfferedTool, ToolNames

log = logging.getLogger("bea")


@attrs.frozen
class Call:
    """A skill's tool with her arguments. One with no skill is the engine's own."""

    skill: str
    tool: Tool
    arguments: Arguments
    turn: Turn

    def __str__(self) -> str:
        return f"{self.tool.name}({json.dumps(self.arguments, ensure_ascii=False)})"


class Toolbox:
    """Runs a tool on its skill's behalf, within its deadline and past the guard."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        names: ToolNames,
        approvals: Approvals,
        guard: Guard,
        config: ConfigStore,
        clock: Clock,
    ) -> None:
        self._dispatcher = dispatcher
        self._names = names
        self._approvals = approvals
        self._guard = guard
        self._config = config
        self._clock = clock

    async def gather(self, reserved: frozenset[str]) -> dict[str, OfferedTool]:
        """The skills' tools by name, less any that takes a reserved one."""
        return await self._names.gather(reserved)

    def needs_approval(self, call: Call) -> bool:
        waived = call.tool.name in self._config.core.trust.waive_approval
        return call.turn.trust < call.tool.trust or (call.tool.approval and not waived)

    async def get_approval(self, call: Call) -> None:
        question = self._guard.redact(str(call))
        await self._approvals.require(Approval(question, call.turn.conversation, askers_of(call.turn)))

    async def run(self, call: Call) -> Shown:
        """The result, whose text names each attachment. Every failure is a ToolError."""
        tool = call.tool
        try:
            if tool.reaches:
                await self._check_words(call.arguments)
            with self._dispatcher.on_behalf_of(call.skill), self._clock.move_on_after(tool.timeout) as deadline:
                result = await tool.run(call.arguments, call.turn)
                shown = result if isinstance(result, Shown) else Shown(result)
                names = await anyio.to_thread.run_sync(self._names_of, shown.attachments) if shown.attachments else []
                return Shown(self._guard.redact("\n".join([*names, shown.text]).strip("\n")), *shown.attachments)
            if deadline.cancelled_caught:
                raise ToolError(f"It did not finish in {tool.timeout:g} s.")
            raise ToolError("Its skill was stopped.")
        except Exception as error:
            if not isinstance(error, ToolError | BeaError):
                log.warning("The tool %s of %s failed: %s", tool.name, call.skill, explain(error))
                log.debug("In detail:", exc_info=error)
            raise ToolError(self._guard.redact(explain(error))) from None

    def _names_of(self, attachments: Sequence[Attachment]) -> list[str]:
        """How she can refer to each. It blocks."""
        names = []
        for each in attachments:
            if isinstance(each, File):
                content = each.data.decode(errors="replace")
                if self._guard.redact(content) != content:
                    raise ToolError("The file that it made has a secret in it, so it was thrown away.")
            what = f"file {quote(each.name)}" if isinstance(each, File) else "picture"
            names.append(f"[{what} #{hash_of(each)[:ID_LENGTH]}]")
        return names

    async def _check_words(self, arguments: Arguments) -> None:
        words = " ".join(str(value) for value in arguments.values())
        if objection := await self._guard.objection(words):
            raise ToolError(f"That was held back, because {objection}.")
