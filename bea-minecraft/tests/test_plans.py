"""Crafting plans, blueprints and the sandbox."""

import json
import re
import subprocess
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from minecraft_peer import install_sidecar

import bea
from bea_minecraft.body.install import SOURCE
from bea_minecraft.building.cells import Blueprint, draw
from bea_minecraft.building.script import run_script
from bea_minecraft.crafting import RecipeBook

needs_node = pytest.mark.needs("node", "npm")


@pytest.fixture(scope="module")
def packet():
    install_sidecar()
    command = ["node", "--require", "tsx/cjs", "src/main.ts", '{"recipes": "1.21.4"}']
    return json.loads(subprocess.run(command, cwd=SOURCE, capture_output=True, check=True).stdout)


@pytest.fixture(scope="module")
def book(packet):
    return RecipeBook(packet)


def steps(plan):
    return re.findall(r"\d+\. (\w+ \w+ \d+)", plan)


def play_through(plan, packet):
    """Her inventory after the plan, by the game's data alone."""
    has = Counter()
    for tool, name, count, note in re.findall(r"\d+\. (\w+) (\w+) (\d*)(.*)", plan):
        if tool == "attack_entity":
            count, item = re.search(r"(\d+) more (\w+)", note).groups()
            has[item] += int(count)
        elif tool == "find_block":
            item = note.strip(" ()").removeprefix("for ") or name
            needed = packet["mining"].get(item, {}).get("tool")
            assert not needed or has[needed] or has["iron_pickaxe"] or (needed[0] == "w" and has["stone_pickaxe"])
            has[item] += int(count)
        elif tool == "smelt_item":
            fuel = note.strip(" ()").removeprefix("burning ")
            has.subtract({name: int(count)})
            has[fuel] -= -(-int(count) // (8 if fuel.endswith("coal") else 1.5))
            assert has["furnace"] > 0
            assert min(has.values()) >= 0, plan
            has[packet["smelts"][name]] += int(count)
        else:
            goal = has[name] + int(count)
            while has[name] < goal:
                fits = [each for each in packet["crafting"][name] if Counter(each["needs"]) <= has]
                assert fits, (name, plan)
                assert has["crafting_table"] or not fits[0]["table"]
                has.subtract(fits[0]["needs"])
                has[name] += fits[0]["makes"]
    return has


@needs_node
@pytest.mark.parametrize(
    "item",
    "iron_pickaxe diamond_sword torch shield bucket white_bed glass_pane piston bookshelf anvil hopper bread bow "
    "blast_furnace stone_bricks powered_rail iron_nugget lantern enchanting_table".split(),
)
@pytest.mark.parametrize("count", [1, 5])
def test_a_plan_from_nothing_can_be_carried_out(book, packet, item, count):
    assert play_through(book.plan(item, count, {}, ["oak_log"]), packet)[item] >= count


@needs_node
def test_a_plan_starts_from_what_she_has(book):
    carried = {"birch_log": 1, "iron_block": 1}
    assert sorted(steps(book.plan("Iron Pickaxe", 1, carried, ["crafting_table"]))) == [
        "craft_item birch_planks 4",
        "craft_item iron_ingot 9",
        "craft_item iron_pickaxe 1",
        "craft_item stick 4",
    ]
    assert steps(book.plan("cobblestone", 2, {"diamond_pickaxe": 1}, ())) == ["find_block stone 2"]
    assert steps(book.plan("planks", 4, {}, ["spruce_log"]))[0] == "find_block spruce_log 1"
    assert steps(book.plan("stick", 1, {}, ())) == ["find_block log 1", "craft_item planks 4", "craft_item stick 4"]
    with pytest.raises(bea.ToolError, match="Did you mean iron_pickaxe"):
        book.plan("iron_pikaxe", 1, {}, ())


def test_ops_go_over_layers_and_states_turn():
    ops = [{"op": "set", "block": "Oak_Log[axis=x]", "at": [0, 0, 0]}]
    cells = draw({"s": "minecraft:oak_stairs[facing=north, half=top]"}, [["s s"]], ops)
    assert Blueprint.at((5, 0, 5), cells, 90).cells == {
        (5, 0, 5): "oak_log[axis=z]",
        (5, 0, 7): "oak_stairs[facing=east,half=top]",
    }
    box = draw({}, [], [{"op": "fill", "block": "stone", "from": [2, 2, 2], "to": [0, 0, 0], "hollow": True}])
    assert Counter(box.values()) == {"stone": 26, "air": 1}


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.dictionaries(st.tuples(*[st.integers(-20, 20)] * 3), st.sampled_from(["air", "dirt", "stone"]), min_size=1))
def test_the_body_gets_exactly_the_cells(cells):
    sent = Blueprint.at((0, 0, 0), cells).as_parameters()
    assert Blueprint.at(tuple(sent["origin"].values()), draw(sent["palette"], sent["layers"])).cells == cells


@pytest.mark.parametrize(
    ("layers", "ops", "words"),
    [
        ([["?"]], [], "palette has no"),
        ([], [{"op": "fill", "block": "dirt", "from": [0, 0, 0], "to": [10**12, 1, 1]}], "in parts"),
        ([], [{"op": "fill", "block": "dirt", "from": [0, 0, 0], "to": [200, 200, 200]}], "in parts"),
        ([], [{"op": "fill", "block": "dirt", "at": [0, 0, 0]}], "An op is"),
        ([], [{"op": "set", "block": "dirt;", "at": [0, 0, 0]}], "not a block"),
        ([], [], "no cells"),
    ],
)
def test_a_bad_build_is_explained(layers, ops, words):
    with pytest.raises(bea.ToolError, match=words):
        Blueprint.at((0, 0, 0), draw({}, layers, ops))


async def test_a_script_draws_shapes():
    cells, _ = await run_script(
        "walls(0,0,0,2,0,2,'a')\nline(0,1,0,3,4,0,'b')\ncircle(0,9,0,1,'c')\nset(cos(pi),5,0,'d')"
    )
    assert Counter(cells.values()) == {"a": 8, "b": 4, "c": 8, "d": 1}
    assert cells[-1, 5, 0] == "d"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("import os", "no imports"),
        ("_cells.clear()", "cannot use the name"),
        ("open('notes.txt')", "failed on line 1"),
        ("while True: pass", "TimeoutError"),
        ("x = [0] * 10**9", "MemoryError"),
        ("fill(0, 0, 0, 99, 99, 99, 'dirt')", "2000 cells"),
        ("x = 1\nx / 0", "line 2: ZeroDivisionError"),
        ("for", "not valid Python"),
        ("#" * 4001, "4000 characters"),
    ],
    ids=lambda value: value[:20],
)
async def test_a_script_is_kept_in_bounds(code, words):
    with pytest.raises(bea.ToolError, match=words):
        await run_script(code)
