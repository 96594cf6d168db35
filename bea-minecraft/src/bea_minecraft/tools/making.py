"""Mining, crafting and keeping things."""

import contextlib
from typing import Literal

import anyio

import bea
from bea_minecraft.body.connection import ActionError
from bea_minecraft.state import game_name
from bea_minecraft.tools.shared import ToolGroup, amount, timed, within

_NEEDS_A_PLAN = ("MISSING_INGREDIENTS", "NO_TABLE", "NO_RECIPE")
_RECIPES_SECONDS = 10


class MakingTools(ToolGroup):
    """These tools mine, craft and store."""

    def tools(self) -> list[bea.Tool]:
        return [
            *timed(self.find_block, self.mine_block, self.mine_down, self.pickup_items, self.use_block),
            *timed(self.craft_item, self.smelt_item, self.equip_item, self.eat_food),
            *timed(self.store_item, self.retrieve_item, self.view_container),
            bea.tool(self.crafting_plan, private=True),
        ]

    async def find_block(self, block: str, count: int = 7, radius: int = 48) -> str:
        """Find, mine and pick up that many, such as log, stone or iron_ore."""
        bounds = {"count": within("count", count, 1, 256), "radius": within("radius", radius, 1, 100)}
        return await self._ask("find_block", block=game_name(block), **bounds)

    async def mine_block(self, x: int, y: int, z: int) -> str:
        """Mine it, with the rest of its tree or vein."""
        return await self._ask("mine_block", x=x, y=y, z=z)

    async def mine_down(self, depth: int) -> str:
        """Dig straight down. It stops short of lava, water and drops."""
        return await self._ask("mine_down", depth=within("depth", depth, 1, 128))

    async def pickup_items(self, radius: int = 6) -> str:
        """Pick up what lies around."""
        return await self._ask("pickup_items", radius=within("radius", radius, 1, 32))

    async def use_block(self, x: int, y: int, z: int) -> str:
        """Use a door, lever, button or bed."""
        return await self._ask("use_block", x=x, y=y, z=z)

    async def craft_item(self, item: str, count: int = 1) -> str:
        """Craft that many items, at a table nearby or your own."""
        try:
            return await self._ask("craft_item", item=game_name(item), count=amount(count))
        except ActionError as error:
            plan = ""
            if error.code in _NEEDS_A_PLAN and self._game.book:
                with contextlib.suppress(bea.ToolError):
                    plan = await self._plan(item, count - error.details.get("made", 0), anew=True)
            raise bea.ToolError(f"{error} {plan}".strip()) from None

    async def smelt_item(self, item: str, count: int | None = None, fuel: str | None = None) -> str:
        """Smelt or cook up to 10, in a furnace nearby or your own."""
        count = None if count is None else within("count", count, 1, 10)
        return await self._ask("smelt_item", item=game_name(item), count=count, fuel=fuel and game_name(fuel))

    async def equip_item(self, item: str, destination: Literal["mainhand", "armor", "offhand"] | None = None) -> str:
        """Hold or wear it."""
        return await self._ask("equip_item", item=game_name(item), destination=destination)

    async def eat_food(self) -> str:
        """Eat your best food."""
        return await self._ask("eat_food")

    async def store_item(
        self, item: str, count: int | None = None, x: int | None = None, y: int | None = None, z: int | None = None
    ) -> str:
        """Put it in that chest, or the nearest. No count means all."""
        return await self._ask("store_item", item=game_name(item), count=amount(count), x=x, y=y, z=z)

    async def retrieve_item(
        self, item: str, count: int | None = None, x: int | None = None, y: int | None = None, z: int | None = None
    ) -> str:
        """Take it from that chest, or the nearest. No count means all."""
        return await self._ask("retrieve_item", item=game_name(item), count=amount(count), x=x, y=y, z=z)

    async def view_container(self, x: int | None = None, y: int | None = None, z: int | None = None) -> str:
        """Look in that chest, or the nearest."""
        return await self._ask("view_container", x=x, y=y, z=z)

    async def crafting_plan(self, item: str, count: int = 1) -> str:
        """The calls that make it from what you carry, with tools and fuel."""
        amount(count)
        if self._game.latest and not self._game.book:
            self._game.recipes_wanted.ring()
            with anyio.move_on_after(_RECIPES_SECONDS):
                while not self._game.book:  # noqa: ASYNC110
                    await anyio.sleep(0.1)
        return await self._plan(item, count)

    async def _plan(self, item: str, count: int, *, anew: bool = False) -> str:
        state = self._game.state
        book = self._game.book
        if book is None:
            raise bea.ToolError("The recipes are not loaded yet. Go by what you know of the game.")
        wanted = book.meaning(item) if anew else ()
        carried = {name: has for name, has in state.carried.items() if name not in wanted}
        return await anyio.to_thread.run_sync(book.plan, item, count, carried, state.resources)
