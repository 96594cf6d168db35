"""Crafting plans: from what she carries to what she wants, down to raw materials, tools and fuel."""

import difflib
import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple

import attrs

import bea
from bea_minecraft.state import game_name

_HUNTED = {
    "cow": "leather beef", "pig": "porkchop", "chicken": "feather chicken", "sheep": "white_wool mutton",
    "rabbit": "rabbit rabbit_hide", "spider": "string spider_eye", "skeleton": "bone", "creeper": "gunpowder",
    "enderman": "ender_pearl", "blaze": "blaze_rod", "slime": "slime_ball", "squid": "ink_sac", "cod": "cod",
}  # fmt: skip
_ALSO_MINED = {"wheat": "wheat", "carrot": "carrots", "potato": "potatoes", "flint": "gravel", "apple": "oak_leaves"}
_COMMON = ("oak_log", "stone", "sand", "coal_ore", "iron_ore")
_TIERS = ("wooden", "stone", "iron", "diamond", "netherite")
_UNKNOWN_COST = 200.0
_LOOK_AHEAD = 2


@attrs.frozen
class Source:
    """This is one way to get an item. `using` is a station, or else the block or the animal."""

    kind: Literal["craft", "smelt", "mine", "hunt", "find"]
    needs: tuple[tuple[str, int], ...] = ()
    makes: int = 1
    using: str = ""
    tool: str = ""
    fuel: str = ""

    @property
    def comes_after(self) -> set[str]:
        station = self.using if self.kind in ("craft", "smelt") else ""
        return {station, self.tool, self.fuel, *(need for need, _ in self.needs)}

    @property
    def effort(self) -> float:
        """Of one item, besides its ingredients."""
        mining = 1.0 if self.using in _COMMON else 1.5
        return {"craft": 0.01, "smelt": 0.6, "mine": mining, "hunt": 3.0, "find": _UNKNOWN_COST}[self.kind]


class _Step(NamedTuple):
    """One step of a plan gets this item from this source."""

    item: str
    source: Source


def _read_sources(packet: Mapping[str, Any]) -> Iterator[tuple[str, Source]]:
    for item, recipes in packet["crafting"].items():
        for recipe in recipes:
            station = "crafting_table" if recipe["table"] else ""
            yield item, Source("craft", tuple(recipe["needs"].items()), recipe["makes"], station)
    for ingredient, item in packet["smelts"].items():
        if not ingredient.endswith("_ore"):
            yield item, Source("smelt", ((ingredient, 1),), using="furnace")
    for item, mining in packet["mining"].items():
        yield item, Source("mine", using=mining["block"], tool=mining.get("tool", ""))
    for item, block in _ALSO_MINED.items():
        yield item, Source("mine", using=block)
    for mob, items in _HUNTED.items():
        for item in items.split():
            yield item, Source("hunt", using=mob)


class RecipeBook:
    """This knows every way to get each item in one version of the game, and makes plans from that."""

    def __init__(self, packet: Mapping[str, Any]) -> None:
        self.fuels: Mapping[str, float] = packet["fuels"]
        self.sources: dict[str, list[Source]] = {item: [] for item in packet["items"]}
        for item, source in _read_sources(packet):
            if item in self.sources and source.makes and all(need in self.sources for need, _ in source.needs):
                self.sources[item].append(source)

    @cached_property
    def costs(self) -> dict[str, float]:
        """The least effort for one of each item, from nothing."""
        costs = dict.fromkeys(self.sources, _UNKNOWN_COST)
        for _ in range(12):  # deeper than any recipe, and an end to those that multiply an item
            changed = False
            for item, sources in self.sources.items():
                for source in sources:
                    cost = source.effort + sum(costs[need] * count for need, count in source.needs) / source.makes
                    if cost < costs[item] - 1e-6:
                        costs[item] = cost
                        changed = True
            if not changed:
                break
        return costs

    def meaning(self, word: str) -> list[str]:
        """The item of that name, or else its family, as "planks" means all planks."""
        name = game_name(word)
        for form in (name, name.removesuffix("s"), name + "s"):
            if form in self.sources:
                return [form]
            if family := [item for item in self.sources if item.endswith(f"_{form}")]:
                return family
        refusal = f"There is no item {name[:60]}."
        if guesses := difflib.get_close_matches(name[:60], self.sources):
            refusal += f" Did you mean {' or '.join(guesses)}?"
        raise bea.ToolError(refusal)

    def plan(self, word: str, count: int, carried: Mapping[str, int], nearby: Collection[str]) -> str:
        planner = _Planner(self, Counter(carried), nearby)
        item = min(self.meaning(word), key=lambda name: planner.cost(name, count, frozenset(), _LOOK_AHEAD))
        planner.take(item, count, frozenset())
        if not planner.steps:
            return f"You have {count} {item} already."
        lines = [line for step in planner.in_order() for line in step]
        if "oak" not in item and "oak_log" not in nearby and "oak_log" not in carried:  # oak only stood for any wood
            lines = [line.replace(" oak_log", " log").replace(" oak_planks", " planks") for line in lines]
        return f"For {count} {item}, in this order:\n" + "\n".join(f"{n}. {line}" for n, line in enumerate(lines, 1))


class _Planner:
    """This plays a plan through on a copy of her inventory. Each item has one step, for all that is needed of it."""

    def __init__(self, book: RecipeBook, stock: Counter[str], nearby: Collection[str]) -> None:
        self._book = book
        self._stock = stock
        self._nearby = nearby
        self.steps: Counter[_Step] = Counter()

    def take(self, item: str, count: int, making: frozenset[str]) -> None:
        """Take that many from the stock, and first add the steps that get what it lacks.

        `making` is the items that wait for this one, which its own recipe must not need.
        """
        lacking = max(0, count - self._stock[item])
        self._stock[item] -= count - lacking
        if not lacking:
            return
        making |= {item}
        source = min(
            self._sources(item, making), key=lambda source: self._cost_by(source, lacking, making, _LOOK_AHEAD)
        )
        times = math.ceil(lacking / source.makes)
        equipment = source.using if source.kind in ("craft", "smelt") else source.tool
        if equipment:
            self._equip(equipment, making)
        for need, each in source.needs:
            self.take(need, each * times, making)
        if source.kind == "smelt":
            source = attrs.evolve(source, fuel=self._take_fuel(times, making))
        self.steps[_Step(item, source)] += times * source.makes
        self._stock[item] += times * source.makes - lacking

    def cost(self, item: str, count: int, making: frozenset[str], depth: int) -> float:
        lacking = count - self._stock[item]
        if lacking <= 0:
            return 0.0
        if not depth:
            return lacking * self._book.costs[item]
        making |= {item}
        return min(self._cost_by(source, lacking, making, depth - 1) for source in self._sources(item, making))

    def in_order(self) -> list[list[str]]:
        """A step stands where it was first needed, unless something that it needs came later."""
        todo = list(self.steps)
        ordered = []
        while todo:
            waiting = {item for item, _ in todo}
            step = next((each for each in todo if not waiting & each.source.comes_after), todo[0])
            todo.remove(step)
            ordered.append(self._calls(*step, self.steps[step]))
        return ordered

    def _sources(self, item: str, making: frozenset[str]) -> list[Source]:
        return [
            *(source for source in self._book.sources[item] if not any(need in making for need, _ in source.needs)),
            Source("find"),
        ]

    def _cost_by(self, source: Source, count: int, making: frozenset[str], depth: int) -> float:
        times = math.ceil(count / source.makes)
        effort = source.effort * (0.5 if source.kind == "mine" and source.using in self._nearby else 1)
        return count * effort + sum(self.cost(need, each * times, making, depth) for need, each in source.needs)

    def _equip(self, name: str, making: frozenset[str]) -> None:
        tier, _, kind = name.partition("_")
        as_good = [f"{each}_{kind}" for each in _TIERS[_TIERS.index(tier) :]] if tier in _TIERS else [name]
        if name not in self._nearby and name not in making and not any(self._stock[each] for each in as_good):
            self.take(name, 1, making)
            self._stock[name] += 1

    def _take_fuel(self, smelts: int, making: frozenset[str]) -> str:
        options = [
            (name, math.ceil(smelts / self._book.fuels[family]))
            for family in ("coal", "charcoal", "planks")
            for name in self._book.meaning(family)
            if name not in making and not name.startswith(("crimson", "warped"))
        ]
        fuel, count = min(options, key=lambda option: self.cost(option[0], option[1], making, _LOOK_AHEAD))
        self.take(fuel, count, making)
        return fuel

    def _calls(self, item: str, source: Source, count: int) -> list[str]:
        match source.kind:
            case "craft":
                return [f"craft_item {item} {count}"]
            case "smelt":
                size = 8 if source.fuel.endswith("coal") else 9  # of the 10 that fit, so that no fuel burns in vain
                loads = [min(size, count - done) for done in range(0, count, size)]
                return [f"smelt_item {source.needs[0][0]} {load} (burning {source.fuel})" for load in loads]
            case "mine":
                call = f"find_block {source.using} {count}"
                return [call if source.using == item else f"{call} (for {item})"]
            case "hunt":
                return [f"attack_entity {source.using} (until you have {count} more {item})"]
        return [f"find {count} {item}: no recipe makes it"]
