"""Placing blocks, one or a building's worth."""

from collections import defaultdict
from typing import Any, Literal

import attrs

import bea
from bea_minecraft.body.connection import ActionError
from bea_minecraft.building.cells import Blueprint, draw
from bea_minecraft.building.script import run_script
from bea_minecraft.building.templates import TEMPLATES
from bea_minecraft.state import coordinates, game_name, listed
from bea_minecraft.tools.shared import ToolGroup, instant, timed

Facing = Literal["north", "south", "east", "west", "up", "down"]

_LISTED_CELLS = 150


@attrs.frozen
class Origin:
    """A build's cells are counted from this block."""

    x: int
    y: int
    z: int


class BuildingTools(ToolGroup):
    """These tools place blocks."""

    def tools(self) -> list[bea.Tool]:
        tools = timed(self.place_block, self.build, self.build_template)
        if self._game.settings.build_scripts:
            tools += timed(self.build_script)
        return tools + instant(self.plan_build, self.list_templates, private=True)

    async def place_block(
        self, x: int, y: int, z: int, block: str | None = None, facing: Facing | None = None, replace: bool = False
    ) -> str:
        """Place one block. For more, use build."""
        return await self._ask(
            "place_block", x=x, y=y, z=z, block=block and game_name(block), facing=facing, replace=replace
        )

    async def build(
        self,
        origin: Origin,
        rotation: int = 0,
        palette: dict[str, str] | None = None,
        layers: list[list[str]] | None = None,
        ops: list[dict[str, Any]] | None = None,
        clear: bool | None = None,
        dry_run: bool = False,
    ) -> str:
        """Build from layers, ops or both, relative to origin. Send it again to go on.

        Args:
            palette: a block for each letter, such as air or oak_stairs[facing=east].
            layers: bottom first, each as rows going south, each row a letter a block going east. A space skips one.
            ops: {op: fill|walls, block, from: [x,y,z], to: [x,y,z], hollow?} or {op: set, block, at: [x,y,z]}.
            clear: true also breaks wrong blocks; false breaks nothing.
        """
        return await self._build(_drawn(origin, rotation, palette, layers, ops), clear, dry_run)

    async def plan_build(
        self,
        origin: Origin,
        rotation: int = 0,
        palette: dict[str, str] | None = None,
        layers: list[list[str]] | None = None,
        ops: list[dict[str, Any]] | None = None,
    ) -> str:
        """What such a build would take, and what you lack."""
        return self._describe(_drawn(origin, rotation, palette, layers, ops))

    async def list_templates(self) -> str:
        """Ready-made buildings, and what each takes."""
        lines = []
        for name, template in TEMPLATES.items():
            blueprint = Blueprint.at((0, 0, 0), template.cells)
            width, height, depth = (side + 1 for side in blueprint.corners[1])
            lines.append(f"{name}: {template.about}. {width} by {depth}, {height} high: {listed(blueprint.cost)}.")
        return "\n".join(lines)

    async def build_template(self, name: str, x: int, y: int, z: int, rotation: int = 0, dry_run: bool = False) -> str:
        """Build one of list_templates on level ground. x, z is its north-west corner; y is the level of your feet."""
        template = TEMPLATES.get(game_name(name))
        if template is None:
            raise bea.ToolError(f"The templates are {', '.join(TEMPLATES)}.")
        return await self._build(Blueprint.at((x, y, z), template.cells, rotation), clear=True, dry_run=dry_run)

    async def build_script(self, code: str, x: int, y: int, z: int, rotation: int = 0, confirm: bool = False) -> str:
        """Build towers, stairs or domes from Python, relative to x, y, z. Without confirm it only previews.

        Args:
            code: no imports. It has set(x,y,z,block), get(x,y,z), note(text), circle(cx,y,cz,r,block,filled),
                fill, walls and line(x1,y1,z1,x2,y2,z2,block), and sin, cos, sqrt and pi.
        """
        cells, notes = await run_script(code)
        blueprint = Blueprint.at((x, y, z), cells, rotation)
        outcome = await self._build(blueprint) if confirm else f"{self._describe(blueprint)} Set confirm to build it."
        return " ".join([outcome, *map(bea.quote, notes)])

    def _describe(self, blueprint: Blueprint) -> str:
        low, high = blueprint.corners
        short = listed(blueprint.shortfall(self._game.state.carried))
        size = f"{len(blueprint.cells)} cells, {coordinates(low)} to {coordinates(high)}."
        return f"{size} It takes {listed(blueprint.cost)}. You lack {short}."

    async def _build(self, blueprint: Blueprint, clear: bool | None = None, dry_run: bool = False) -> str:
        if not self._game.body.is_headless:  # that one mixes a family's members as they come
            blueprint = blueprint.made_of(self._game.state.carried)
        try:
            return await self._ask("build", **blueprint.as_parameters(), clear=clear, dry_run=dry_run)
        except ActionError as error:
            raise bea.ToolError(" ".join([str(error), *_what_is_left(error.details)])) from None


def _drawn(origin: Origin, rotation: int, palette: Any, layers: Any, ops: Any) -> Blueprint:
    return Blueprint.at((origin.x, origin.y, origin.z), draw(palette or {}, layers or (), ops or ()), rotation)


def _what_is_left(details: dict[str, Any]) -> list[str]:
    lines = [f"You ran out, and need {listed(details['missing'])}."] if details.get("missing") else []
    cells = defaultdict(list)
    for cell, trouble in (details.get("failed") or {}).items():
        cells[str(trouble)].append(cell)
    cells["nothing to place it against"] += map(str, details.get("no_support") or ())
    for trouble, wrong in cells.items():
        if wrong:
            more = f" and {len(wrong) - _LISTED_CELLS} more" if len(wrong) > _LISTED_CELLS else ""
            lines.append(f"Wrong ({trouble}): {' '.join(wrong[:_LISTED_CELLS])}{more}.")
    return [*lines, "Send the same build again to go on."] if lines else []
