"""A building as cells: a block for each position, relative to an origin."""

import itertools
import re
import string
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import attrs

import bea
from bea_minecraft.state import Position, game_name

Cells = dict[Position, str]

MAX_CELLS = 2000
MAX_SPAN = 256
MAX_KINDS = 60
MAX_OPS = 200
_TOO_BIG = f"A build may have {MAX_CELLS} cells and be {MAX_SPAN} blocks across. Build it in parts."
_BLOCK = re.compile(r"([a-z0-9_]+)(?:\[([a-z_]+=[a-z0-9_]+(?:,[a-z_]+=[a-z0-9_]+)*)\])?")
_CLOCKWISE = ("north", "east", "south", "west")
_FAMILIES = {
    "planks": "oak", "log": "oak", "door": "oak", "stairs": "oak", "slab": "oak", "fence": "oak", "trapdoor": "oak",
    "bed": "white", "wool": "white", "carpet": "white",
}  # fmt: skip


@attrs.frozen
class Op:
    """An op fills a box, or only its walls, with one block."""

    op: Literal["fill", "walls", "set", "roof"]
    block: str
    start: Position
    end: Position
    hollow: bool = False

    def cells(self) -> Iterator[tuple[Position, str]]:
        xs, ys, zs = (range(min(a, b), max(a, b) + 1) for a, b in zip(self.start, self.end, strict=True))
        if any(axis.stop - axis.start > MAX_SPAN for axis in (xs, ys, zs)):
            raise bea.ToolError(_TOO_BIG)
        for x, z in itertools.product(xs, zs):
            is_wall = x in (xs[0], xs[-1]) or z in (zs[0], zs[-1])
            if self.op == "walls" and not is_wall:
                continue
            for y in ys:
                is_inside = self.hollow and not is_wall and y not in (ys[0], ys[-1])
                yield (x, y, z), "air" if is_inside else self.block


def read_op(given: Mapping[str, Any]) -> Op:
    try:
        corners = [given["at"], given["at"]] if given["op"] == "set" else [given["from"], given["to"]]
        start, end = ((int(x), int(y), int(z)) for x, y, z in corners)
        if given["op"] in ("fill", "walls", "set", "roof"):
            return Op(given["op"], str(given["block"]), start, end, given.get("hollow") is True)
    except (KeyError, TypeError, ValueError, OverflowError):
        pass
    raise bea.ToolError(
        'An op is {op: "fill" or "walls", block, from: [x,y,z], to: [x,y,z]} or {op: "set", block, at}.'
    )


def draw(palette: Mapping[str, str], layers: Sequence[Sequence[str]], ops: Sequence[Mapping[str, Any]] = ()) -> Cells:
    """`layers[y][z]` is a row along x, where a space leaves a cell alone. Ops go over that."""
    if len(ops) > MAX_OPS:
        raise bea.ToolError(f"A build may have {MAX_OPS} ops.")

    def from_layers() -> Iterator[tuple[Position, str]]:
        for y, rows in enumerate(layers):
            for z, row in enumerate(rows):
                for x, letter in enumerate(row):
                    if letter == " ":
                        continue
                    if letter not in palette:
                        raise bea.ToolError(f"The palette has no {bea.quote(letter)}, which layer {y} uses.")
                    yield (x, y, z), palette[letter]

    cells: Cells = {}
    for position, block in itertools.chain(from_layers(), *(read_op(op).cells() for op in ops)):
        cells[position] = block
        if len(cells) > MAX_CELLS:
            raise bea.ToolError(_TOO_BIG)
    return cells


@attrs.frozen
class Blueprint:
    """A blueprint has the cells of a building at their places in the world."""

    cells: Cells

    @classmethod
    def at(cls, origin: Position, cells: Cells, rotation: int = 0) -> "Blueprint":
        if rotation % 90:
            raise bea.ToolError("rotation is 0, 90, 180 or 270.")
        if not cells:
            raise bea.ToolError("That makes no cells.")
        turns = rotation // 90 % 4
        placed = {}
        blocks = {block: _turned(block, turns) for block in set(cells.values())}
        for (x, y, z), block in cells.items():
            for _ in range(turns):
                x, z = -z, x
            placed[origin[0] + x, origin[1] + y, origin[2] + z] = blocks[block]
        blueprint = cls(placed)
        if len(placed) > MAX_CELLS or any(high - low >= MAX_SPAN for low, high in zip(*blueprint.corners, strict=True)):
            raise bea.ToolError(_TOO_BIG)
        if len(set(blocks.values())) > MAX_KINDS:
            raise bea.ToolError(f"A build may have {MAX_KINDS} kinds of block.")
        return blueprint

    @property
    def corners(self) -> tuple[Position, Position]:
        xs, ys, zs = zip(*self.cells, strict=True)
        return (min(xs), min(ys), min(zs)), (max(xs), max(ys), max(zs))

    @property
    def cost(self) -> Counter[str]:
        """The top of a door and the head of a bed come with the other half."""
        paid = (block for block in self.cells.values() if block != "air" and not re.search("=upper|=head", block))
        return Counter(block.partition("[")[0].replace("wall_torch", "torch") for block in paid)

    def shortfall(self, carried: Mapping[str, int]) -> dict[str, int]:
        stock = Counter(carried)
        short = {}
        for name, count in sorted(self.cost.items(), key=lambda need: need[0] in _FAMILIES):
            for item in _members(name, stock):
                used = min(count, stock[item])
                count -= used
                stock[item] -= used
            if count:
                short[name] = count
        return short

    def made_of(self, carried: Mapping[str, int]) -> "Blueprint":
        """With each family, such as planks, replaced by the member that she has most of."""

        def chosen(block: str) -> str:
            name, bracket, states = block.partition("[")
            usual = f"{_FAMILIES[name]}_{name}" if name in _FAMILIES else name
            return max(_members(name, carried), key=carried.__getitem__, default=usual) + bracket + states

        return Blueprint({position: chosen(block) for position, block in self.cells.items()})

    def as_parameters(self) -> dict[str, Any]:
        """The body's `build` gets plain layers, never ops or code."""
        letters = dict(zip(dict.fromkeys(self.cells.values()), string.ascii_letters + string.digits, strict=False))
        low, high = self.corners
        layers: list[list[str]] = [[] for _ in range(high[1] - low[1] + 1)]
        for (x, y, z), block in sorted(self.cells.items()):
            rows = layers[y - low[1]]
            row = z - low[2]
            while len(rows) <= row:
                rows.append("")
            rows[row] = rows[row].ljust(x - low[0]) + letters[block]
        palette = {letter: block for block, letter in letters.items()}
        return {"origin": dict(zip("xyz", low, strict=True)), "palette": palette, "layers": layers}


def _members(name: str, carried: Mapping[str, int]) -> list[str]:
    return [item for item in carried if item == name or (name in _FAMILIES and item.endswith(f"_{name}"))]


def _turned(block: str, turns: int) -> str:
    """Turn a block's facing or axis by that many quarter turns clockwise."""
    without_spaces = re.sub(r"\s*([\[\],=])\s*", r"\1", block)
    match = _BLOCK.fullmatch(game_name(without_spaces))
    if not match:
        raise bea.ToolError(f"{bea.quote(block[:60])} is not a block. Write one as oak_stairs[facing=east].")
    states = dict(pair.split("=") for pair in match[2].split(",")) if match[2] else {}
    if states.get("facing") in _CLOCKWISE:
        states["facing"] = _CLOCKWISE[(_CLOCKWISE.index(states["facing"]) + turns) % 4]
    if turns % 2 and states.get("axis") in ("x", "z"):
        states["axis"] = "z" if states["axis"] == "x" else "x"
    written = ",".join(f"{name}={value}" for name, value in states.items())
    return f"{match[1]}[{written}]" if states else match[1]
