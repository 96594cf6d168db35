"""A scripted mind plays on the test server at the game's own speeds: `python minecraft_play.py`, about 2 minutes."""

import statistics
import sys
import time
from pathlib import Path
from typing import Any

import anyio

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from minecraft_peer import minecraft_server
from minecraft_play_peer import plot

from bea_minecraft.building.templates import TEMPLATES

TICK_MS = 50
ATTACKS = 10


async def pickaxe(here: Any) -> None:
    await here.landscape()
    began = time.monotonic()
    calls = await here.plan_calls("iron_pickaxe")
    report = await (await here.start(*calls))()
    assert "iron_pickaxe" in await here.items(), report
    print(f"Iron pickaxe from nothing: {len(calls) + 1} calls with the plan, {time.monotonic() - began:.0f} s")


async def houses(here: Any) -> None:
    await here.give(dirt=20, oak_planks=128, oak_log=64, cobblestone=64, oak_stairs=36, oak_door=3, glass_pane=4)
    await here.give(torch=2, red_bed=1, chest=1, crafting_table=1)
    for number, (name, template) in enumerate(TEMPLATES.items()):
        await here.teleport(12 * number, 0, 0)
        corner, began = (12 * number, 0, 3), time.monotonic()
        await here.do("build_template", name=name, **here.xyz(*corner))
        seconds, blocks = time.monotonic() - began, sum(block != "air" for block in template.cells.values())
        wrong = len(await here.wrong_cells(name, corner))
        print(f"{name}: {blocks} cells that are not air, {wrong} wrong, {seconds / blocks:.2f} s a cell")


async def reflex(here: Any) -> None:
    """On the server's clock, from its blow to the first packet of her answer, with a bare round trip beside it."""
    await here.give(bread=1, diamond_sword=1)
    ticks, trips = [], []
    for _ in range(ATTACKS):
        await here.does("equip_item", item="bread")
        await here.server.vitals(here.name, 20, 20)
        ticks.append(await here.server.ambush(here.name) / TICK_MS)
        await here.her.until(lambda: here.game.state.doing)
        await here.her.until(lambda: not here.game.state.doing)
        trips.append(await here.server.roundTrip(here.name) / TICK_MS)
    print(
        f"From a blow to her sword: median {statistics.median(ticks):.1f} ticks, worst {max(ticks):.1f} "
        f"(a ping takes {statistics.median(trips):.1f})"
    )


async def main() -> None:
    async with minecraft_server(smelt_ticks=200) as server:
        for number, measure in enumerate((reflex, houses, pickaxe)):
            async with plot(server, f"Bea{number}", number) as here:
                await measure(here)


if __name__ == "__main__":
    anyio.run(main)
