"""Deciding which skill keeps a tool's name when two offer it. Neither is failed for the other's choice."""

import attrs

from bea._contract.errors import ConfigError
from bea._contract.tools import Tool
from bea._core.config.store import ConfigStore
from bea._core.journal.notices import Notices
from bea._core.skills.claims import Claims
from bea._core.skills.dispatch import Dispatcher


@attrs.frozen
class OfferedTool:
    """A tool, and the name of its skill."""

    skill: str
    tool: Tool


class ToolNames:
    """A name stays with the skill that had it first in this home, for as long as that skill is on."""

    def __init__(self, dispatcher: Dispatcher, config: ConfigStore, claims: Claims, notices: Notices) -> None:
        self._dispatcher = dispatcher
        self._config = config
        self._claims = claims
        self._notices = notices

    async def gather(self, reserved: frozenset[str]) -> dict[str, OfferedTool]:
        offers: dict[str, dict[str, Tool]] = {}
        for skill, tool in await self._dispatcher.gather("tools", Tool):
            if tool.name in reserved or skill in offers.get(tool.name, ()):
                rival = "the core" if tool.name in reserved else "its own"
                self._dispatcher.blame(skill, ConfigError(f"Its tool {tool.name} has the same name as one of {rival}."))
            else:
                offers.setdefault(tool.name, {})[skill] = tool
        keepers = {name: self._keeper(name, list(by_skill)) for name, by_skill in offers.items()}
        await self._claims.record({f"tool {name}": skill for name, skill in keepers.items()})
        for name, keeper in keepers.items():
            for skill in offers[name].keys() - {keeper}:
                self._notices.tell(
                    f"The tool {name} of the skill {skill} is left out, because {keeper} has one of that name. "
                    f"Rename it, or run `bea plugins disable {keeper}`."
                )
        running = {name: skill for name, skill in keepers.items() if skill in offers[name]}
        return {name: OfferedTool(skill, offers[name][skill]) for name, skill in running.items()}

    def _keeper(self, name: str, offering: list[str]) -> str:
        holder = self._claims.holder(f"tool {name}")
        will_be_back = self._config.current.enabled(holder) and not self._dispatcher.is_running(holder)
        if holder in offering or will_be_back:
            return holder
        if len(offering) == 1:
            return offering[0]
        bundled = {skill.name for skill in self._config.skills if skill.bundled}
        return next((skill for skill in offering if skill in bundled), offering[0])
