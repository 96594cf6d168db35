"""Crafting plans: from what she carries to what she wants, down to raw materials, tools and fuel."""

import difflib
import math
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any, Literal

import attrs

import bea
from bea_minecraft.state import bare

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
class Way:
    """One way to get an item. `using` is a station, or else the block or the animal."""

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


class RecipeBook:
    def __init__(self, packet: Mapping[str, Any]) -> None:
        self.fuels: Mapping[str, float] = packet["fuels"]
        self.ways: dict[str, list[Way]] = {item: [] for item in packet["items"]}
        found = [
            (item, Way("craft", tuple(each["needs"].items()), each["makes"], "crafting_table" * each["table"]))
            for item, recipes in packet["crafting"].items()
            for each in recipes
        ]
        smelts = [(source, item) for source, item in packet["smelts"].items() if not source.endswith("_ore")]
        found += [(item, Way("smelt", ((source, 1),), using="furnace")) for source, item in smelts]
        found += [
            (item, Way("mine", using=by["block"], tool=by.get("tool", ""))) for item, by in packet["mining"].items()
        ]
        found += [(item, Way("mine", using=block)) for item, block in _ALSO_MINED.items()]
        found += [(item, Way("hunt", using=mob)) for mob, items in _HUNTED.items() for item in items.split()]
        for item, way in found:
            if item in self.ways and way.makes and all(need in self.ways for need, _ in way.needs):
                self.ways[item].append(way)

    @cached_property
    def costs(self) -> dict[str, float]:
        """The least effort for one of each item, from nothing."""
        costs, changed = dict.fromkeys(self.ways, _UNKNOWN_COST), True
        for _ in range(12):  # deeper than any recipe, and an end to those that multiply an item
            if not changed:
                break
            changed = False
            for item, ways in self.ways.items():
                for way in ways:
                    cost = way.effort + sum(costs[need] * count for need, count in way.needs) / way.makes
                    if cost < costs[item] - 1e-6:
                        costs[item], changed = cost, True
        return costs

    def meaning(self, word: str) -> list[str]:
        """The item of that name, or else its family, as "planks" means all planks."""
        name = bare(word)
        for form in (name, name.removesuffix("s"), name + "s"):
            if names := [form] if form in self.ways else [item for item in self.ways if item.endswith(f"_{form}")]:
                return names
        guesses = " or ".join(difflib.get_close_matches(name[:60], self.ways))
        raise bea.ToolError(f"There is no item {name[:60]}." + f" Did you mean {guesses}?" * bool(guesses))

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
    """Plays it through on a copy of her inventory. Each item has one step, for all that is needed of it."""

    def __init__(self, book: RecipeBook, stock: Counter[str], nearby: Collection[str]) -> None:
        self._book = book
        self._stock = stock
        self._nearby = nearby
        self.steps: Counter[tuple[str, Way]] = Counter()

    def take(self, item: str, count: int, making: frozenset[str]) -> None:
        lacking = max(0, count - self._stock[item])
        self._stock[item] -= count - lacking
        if not lacking:
            return
        making |= {item}
        way = min(self._ways(item, making), key=lambda way: self._cost_by(way, lacking, making, _LOOK_AHEAD))
        times = math.ceil(lacking / way.makes)
        if equipment := way.using if way.kind in ("craft", "smelt") else way.tool:
            self._equip(equipment, making)
        for need, each in way.needs:
            self.take(need, each * times, making)
        if way.kind == "smelt":
            way = attrs.evolve(way, fuel=self._take_fuel(times, making))
        self.steps[item, way] += times * way.makes
        self._stock[item] += times * way.makes - lacking

    def cost(self, item: str, count: int, making: frozenset[str], depth: int) -> float:
        if (lacking := count - self._stock[item]) <= 0:
            return 0.0
        if not depth:
            return lacking * self._book.costs[item]
        making |= {item}
        return min(self._cost_by(way, lacking, making, depth - 1) for way in self._ways(item, making))

    def in_order(self) -> list[list[str]]:
        """A step stands where it was first needed, unless something that it needs came later."""
        todo, ordered = list(self.steps), []
        while todo:
            waiting = {item for item, _ in todo}
            step = next((each for each in todo if not waiting & each[1].comes_after), todo[0])
            todo.remove(step)
            ordered.append(self._calls(*step, self.steps[step]))
        return ordered

    def _ways(self, item: str, making: frozenset[str]) -> list[Way]:
        return [
            *(way for way in self._book.ways[item] if not any(need in making for need, _ in way.needs)),
            Way("find"),
        ]

    def _cost_by(self, way: Way, count: int, making: frozenset[str], depth: int) -> float:
        times = math.ceil(count / way.makes)
        effort = way.effort * (0.5 if way.kind == "mine" and way.using in self._nearby else 1)
        return count * effort + sum(self.cost(need, each * times, making, depth) for need, each in way.needs)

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

    def _calls(self, item: str, way: Way, count: int) -> list[str]:
        match way.kind:
            case "craft":
                return [f"craft_item {item} {count}"]
            case "smelt":
                size = 8 if way.fuel.endswith("coal") else 9  # of the 10 that fit, so that no fuel burns in vain
                loads = [min(size, count - done) for done in range(0, count, size)]
                return [f"smelt_item {way.needs[0][0]} {load} (burning {way.fuel})" for load in loads]
            case "mine":
                return [f"find_block {way.using} {count}" + f" (for {item})" * (way.using != item)]
            case "hunt":
                return [f"attack_entity {way.using} (until you have {count} more {item})"]
        return [f"find {count} {item}: no recipe makes it"]
