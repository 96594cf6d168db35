"""Going places and looking about."""

from typing import Literal

import bea
from bea_minecraft.places import Place, place_name
from bea_minecraft.state import coordinates, game_name
from bea_minecraft.tools.shared import ToolGroup, instant, timed, within


class MovingTools(ToolGroup):
    """These tools move her about, and look around."""

    def tools(self) -> list[bea.Tool]:
        return [
            *timed(self.move_to, self.move_away, self.go_to_surface, self.go_to_place, self.pillar_up, self.bridge),
            *instant(self.stop_moving, self.look_at, self.remember_place),
            *instant(self.scan, self.check_death_log, private=True),
        ]

    async def move_to(
        self,
        x: float,
        y: float,
        z: float,
        range: float = 1.5,
        allowPillaring: bool = True,  # noqa: N803
        allowBridging: bool = True,  # noqa: N803
    ) -> str:
        """Walk there, digging if need be."""
        means = {"allowPillaring": allowPillaring, "allowBridging": allowBridging}
        return await self._ask("move_to", x=x, y=y, z=z, range=within("range", range, 0, 32), **means)

    async def move_away(self, distance: int = 20) -> str:
        """Go that far from here, any way."""
        return await self._ask("move_away", distance=within("distance", distance, 2, 64))

    async def go_to_surface(self) -> str:
        """Get up to the open sky."""
        return await self._ask("go_to_surface")

    async def go_to_place(self, turn: bea.Turn, name: str, range: float = 1.5) -> str:
        """Walk to a remembered place, or to last_death."""
        places = {place.name: place for place in await self._game.known_places(turn)}
        place = places.get(place_name(name))
        if place is None:
            raise bea.ToolError(f"You know no such place. You know: {', '.join(map(bea.quote, places)) or 'none'}.")
        if place.dimension != self._game.state.dimension:
            raise bea.ToolError(f"That is in the {place.dimension}, and you are not.")
        return await self.move_to(*place.position, range)

    async def pillar_up(self, height: int, block: str | None = None) -> str:
        """Rise by placing blocks under you."""
        return await self._ask("pillar_up", height=within("height", height, 1, 48), block=block and game_name(block))

    async def bridge(self, direction: Literal["NORTH", "SOUTH", "EAST", "WEST"], count: int) -> str:
        """Cross a gap, placing blocks ahead of you."""
        return await self._ask("bridge", direction=direction, count=within("count", count, 1, 64))

    async def stop_moving(self) -> str:
        """Stop what your hands are doing."""
        return await self._ask("stop_moving")

    async def look_at(self, x: float, y: float, z: float) -> str:
        """Turn to a block."""
        return await self._ask("look_at", x=x, y=y, z=z)

    async def remember_place(self, turn: bea.Turn, name: str) -> str:
        """Name the spot where you stand."""
        state = self._game.state
        place = Place(place_name(name), state.dimension, state.position, turn.audience)
        await self._game.places.save(self._game.server, place)
        return f"{bea.quote(place.name)} is {coordinates(place.position)}."

    async def scan(self, block: str, radius: int = 32, count: int = 5) -> str:
        """Where the nearest such blocks are."""
        bounds = {"radius": within("radius", radius, 1, 64), "count": within("count", count, 1, 20)}
        return await self._ask("scan", block=game_name(block), **bounds)

    async def check_death_log(self) -> str:
        """How and where you died, and what you dropped."""
        return bea.quote(await self._ask("check_death_log"))
