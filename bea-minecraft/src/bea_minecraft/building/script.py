"""Her building scripts, run by Monty: a Python interpreter in another process, with no files, network or keys."""

import ast

import bea
from bea_minecraft.building.cells import MAX_CELLS, Cells

MAX_CHARACTERS = 4000
_SECONDS = 3.0
_BYTES = 64_000_000

# This runs in the sandbox too, so its work counts against the same limits.
_SHAPES = f"""
from math import atan2, ceil, cos, floor, hypot, pi, sin, sqrt, tan
_cells = dict()
_notes = []

def set(x, y, z, block):
    _cells[(round(x), round(y), round(z))] = str(block)[:100]
    if len(_cells) > {MAX_CELLS}:
        raise ValueError("a build may have {MAX_CELLS} cells")

def get(x, y, z):
    return _cells.get((round(x), round(y), round(z)))

def note(*words):
    _notes.append(" ".join([str(word) for word in words])[:200])

def _span(a, b):
    return range(round(min(a, b)), round(max(a, b)) + 1)

def fill(x1, y1, z1, x2, y2, z2, block, hollow=False):
    xs, ys, zs = _span(x1, x2), _span(y1, y2), _span(z1, z2)
    for x in xs:
        for y in ys:
            for z in zs:
                inside = xs[0] < x < xs[-1] and ys[0] < y < ys[-1] and zs[0] < z < zs[-1]
                set(x, y, z, "air" if hollow and inside else block)

def walls(x1, y1, z1, x2, y2, z2, block):
    for x in (x1, x2):
        fill(x, y1, z1, x, y2, z2, block)
    for z in (z1, z2):
        fill(x1, y1, z, x2, y2, z, block)

def line(x1, y1, z1, x2, y2, z2, block):
    steps = max(1, round(max(abs(x2 - x1), abs(y2 - y1), abs(z2 - z1))))
    for step in range(steps + 1):
        part = step / steps
        set(x1 + (x2 - x1) * part, y1 + (y2 - y1) * part, z1 + (z2 - z1) * part, block)

def circle(cx, y, cz, r, block, filled=False):
    for x in _span(-r, r):
        for z in _span(-r, r):
            # The ring is closed at its diagonals, so that each block has one to be placed against.
            if hypot(x, z) < r + 0.5 and (filled or hypot(abs(x) + 1, abs(z) + 1) >= r + 0.5):
                set(cx + x, y, cz + z, block)
"""


async def run_script(code: str) -> tuple[Cells, list[str]]:
    """Its cells and its notes."""
    from pydantic_monty import AsyncMonty, CollectString, MontyError, MontyRuntimeError, ResourceLimits

    _check(code)
    limits = ResourceLimits(max_feed_duration_secs=_SECONDS, max_memory=_BYTES, max_total_sleep_secs=0)
    try:
        async with (
            AsyncMonty(max_processes=1, request_timeout=3 * _SECONDS) as pool,
            pool.checkout(limits=limits) as sandbox,
        ):
            await sandbox.feed_run(_SHAPES)
            await sandbox.feed_run(f"{code}\nNone", print_callback=CollectString(100_000))
            cells, notes = await sandbox.feed_run("list(_cells.items()), _notes[:10]")
    except MontyError as error:
        frames = error.traceback() if isinstance(error, MontyRuntimeError) else []
        where = f" on line {frames[0].line}" if frames else ""
        raise bea.ToolError(f"The script failed{where}: {bea.clip(str(error), 100)}") from None
    return {(int(x), int(y), int(z)): str(block) for (x, y, z), block in cells}, list(map(str, notes))


def _check(code: str) -> None:
    if len(code) > MAX_CHARACTERS:
        raise bea.ToolError(f"A script may have {MAX_CHARACTERS} characters.")
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise bea.ToolError(f"The script is not valid Python: {error}") from None
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            raise bea.ToolError("A script has no imports. sin, cos, tan, atan2, sqrt, floor, ceil and pi are there.")
        if isinstance(node, ast.Name) and (node.id in ("eval", "exec") or (node.id[0] == "_" and node.id != "_")):
            raise bea.ToolError(f"A script cannot use the name {node.id}.")
