"""The skill's parts, wired together. Its libraries are slow to import, so this loads only once the skill is on."""

import anyio

import bea
from bea_sight import frames
from bea_sight.audience import is_owners_alone
from bea_sight.eyes import Eyes
from bea_sight.familiar import Familiar
from bea_sight.settings import SightSettings
from bea_sight.watcher import Watcher, in_quotes


class RunningSight:
    """Her eyes, what they know already, and the watcher."""

    def __init__(self, settings: SightSettings, host: bea.Host) -> None:
        self._host = host
        self.eyes = Eyes(settings, host)
        self.familiar = Familiar(host.clock)
        self.watcher = Watcher(settings, host, self.eyes, self.familiar)

    async def look(self, turn: bea.Turn) -> bea.Shown:
        """Raises ToolError. What is wrong may name a path or an address, so only the owner is told."""
        try:
            source = await self.eyes.source()
            if not (source.public or await self._is_alone_with_the_owner(turn)):
                raise bea.ToolError("That screen is private. You can look only when your owner asks you in private.")
            sighting = await self.eyes.read(await self.eyes.frame(source))
        except bea.ToolError:
            raise
        except bea.BeaError as error:
            self._host.notify(f"A look at the screen failed. {error}")
            raise bea.ToolError("You cannot see the screen just now.") from None
        text = f"The text on it: {in_quotes(sighting.lines)}" if sighting.lines else "There is no text on it."
        return bea.Shown(text, await anyio.to_thread.run_sync(frames.encoded, sighting.frame))

    async def _is_alone_with_the_owner(self, turn: bea.Turn) -> bool:
        askers = [line for line in turn.causes if line.is_addressed] or turn.causes
        is_all_there = all(line.conversation == turn.conversation for line in askers)
        return turn.audience != bea.PUBLIC and is_all_there and await is_owners_alone(self._host, turn.conversation)
