"""A whole Bea on a plot of the test server, with a scripted mind. The benchmark plays with it too."""

import contextlib
import math
import re
import time

import anyio
from minecraft_peer import GROUND

import bea
from bea.testing import call, harness
from bea_minecraft.building.cells import Blueprint
from bea_minecraft.building.templates import TEMPLATES

PLOT = 256  # apart, so that nobody sees a neighbour
QUIET = {"skills.minecraft.idle_nudge_seconds": 0, "skills.minecraft.commentary_seconds": 0}


class Mind:
    """Calls the tools that a test names, as the owner's order or a guest's."""

    def __init__(self, her):
        self.her = her
        self.game = her.skill("minecraft").player.game

    def lines(self, kind):
        return [event for event in self.her.events if event.type == "perception" and event.data["kind"] == kind]

    async def start(self, *calls, author=None):
        """Returns a function that waits for the report."""
        heard, order, given = len(self.lines("action")), f"Bea, order {len(self.her.events)}.", []

        def obey(request):  # the game may start a turn of its own meanwhile
            if given or not any(order in message.text for message in request.messages):
                return None
            given.append(True)
            return list(calls)

        self.her.model.otherwise = obey
        await self.her.host.perceive(bea.Perception(order, "test:stage", author or self.her.host.owner.author))
        await self.her.until(lambda: given)

        async def report():
            line = (await self.her.until(lambda: self.lines("action")[heard:], timeout=400))[0]
            # Or the next order would share this report's turn, and its trust.
            await self.her.host.reply_to(line)
            return line.text

        return report

    async def do(self, tool, /, **arguments):
        """A timed tool's report."""
        return await (await self.start(call(tool, **arguments)))()

    async def does(self, tool, /, **arguments):
        report = await self.do(tool, **arguments)
        assert "FAILED" not in report, report
        return report

    async def ask(self, tool, /, **arguments):
        """An instant tool's result."""
        seen = len(self.her.events)
        await self.start(call(tool, **arguments))

        def results():
            calls = [event for event in self.her.events[seen:] if event.type == "call"]
            return [event.text for event in calls if event.data["call"]["name"] == tool]

        return (await self.her.until(results))[0]


class Plot(Mind):
    """Positions are given from her starting place, where y is 0 at her feet."""

    def __init__(self, her, server, name, origin):
        super().__init__(her)
        self.server, self.name, self.origin = server, name, origin

    async def do(self, tool, /, **arguments):
        report = await super().do(tool, **arguments)
        await self.server.roundTrip(self.name)  # so that the server has read her last step
        return report

    def at(self, x, y, z):
        return [self.origin + x, GROUND + y, z]

    def xyz(self, x, y, z):
        return dict(zip("xyz", self.at(x, y, z), strict=True))

    async def me(self):
        return await self.server.player(self.name)

    async def items(self):
        return (await self.me())["items"]

    async def position(self):
        x, y, z = map(math.floor, (await self.me())["position"])
        return x - self.origin, y - GROUND, z

    async def block(self, *position):
        return (await self.server.blocks([self.at(*position)]))[0]

    async def fill(self, name, start, end=None):
        await self.server.fill(name, self.at(*start), self.at(*(end or start)))
        await self.sync()

    async def give(self, **items):
        await self.server.give(self.name, items)
        await self.sync()

    async def sync(self):
        """Until she has read all that the server has sent."""
        mark = f"mark {time.monotonic_ns()}"
        await self.server.notice(self.name, mark)
        await self.her.until(lambda: any(mark in line.text for line in self.lines("event")))

    async def teleport(self, x, y, z):
        await self.server.teleport(self.name, self.at(x + 0.5, y, z + 0.5))
        await self.sync()

    async def tree(self, x, z, height=4):
        await self.fill("oak_leaves", (x - 1, height - 1, z - 1), (x + 1, height, z + 1))
        await self.fill("oak_log", (x, 0, z), (x, height - 1, z))

    async def eventually(self, look, holds, seconds=60):
        deadline = time.monotonic() + seconds
        while not holds(seen := await look()):
            assert time.monotonic() < deadline, seen
            await anyio.sleep(0.1)
        return seen

    async def wrong_cells(self, template, corner, rotation=0):
        """By the server's own world."""
        cells = Blueprint.at(tuple(self.at(*corner)), TEMPLATES[template].cells, rotation).cells
        wrong = {}
        for (position, wanted), found in zip(cells.items(), await self.server.blocks(list(cells)), strict=True):
            states = dict(re.findall(r"(\w+)=(\w+)", wanted))
            if not (f"_{found['name']}".endswith("_" + wanted.partition("[")[0]) and states.items() <= found.items()):
                wrong[position] = (wanted, found)
        return wrong

    async def plan_calls(self, item):
        """Her crafting plan, as calls."""
        steps = re.findall(r"\d+\. (\w+) (\w+) (\d+)", await self.ask("crafting_plan", item=item))
        return [call(tool, **{"block" if tool == "find_block" else "item": what}, count=n) for tool, what, n in steps]

    async def landscape(self):
        """A wood, a rock and a buried vein of iron."""
        for x, z in [(5, 0), (5, 4), (8, -2), (9, 3), (5, -5), (12, 0), (9, 7)]:
            await self.tree(x, z)
        await self.fill("stone", (-7, 0, -2), (-4, 2, 2))
        await self.fill("iron_ore", (-6, 0, 0), (-6, 1, 1))


@contextlib.asynccontextmanager
async def plot(server, name, number, config=None):
    await server.home(name, [number * PLOT + 0.5, GROUND, 0.5])
    settings = {**server.config(name), **QUIET, "attention.guest_turns_per_minute": 0, **(config or {})}
    async with harness("minecraft", config=settings, clock=bea.Clock()) as her:
        here = Plot(her, server, name, number * PLOT)
        await her.until(lambda: here.game.latest, timeout=90)
        yield here
