"""Ready-made buildings. Each stands on the ground, with its entrance to the north, and can be reached from there."""

import attrs

from bea_minecraft.building.cells import Cells, draw

_PALETTE = {
    ".": "air",
    "d": "dirt",
    "c": "cobblestone",
    "p": "planks",
    "l": "log[axis=y]",
    "x": "log[axis=x]",
    "z": "log[axis=z]",
    "g": "glass_pane",
    "t": "torch",
    "D": "door[facing=south,half=lower]",
    "U": "door[facing=south,half=upper]",
    ">": "stairs[facing=east,half=bottom]",
    "<": "stairs[facing=west,half=bottom]",
    "b": "bed[facing=south,part=foot]",
    "B": "bed[facing=south,part=head]",
    "C": "chest[facing=north]",
    "T": "crafting_table",
}


@attrs.frozen
class Template:
    """A template is a building that she can ask for by name."""

    about: str
    drawing: str
    """The layers side by side, the lowest on the left, seen from above with north at the top."""

    @property
    def cells(self) -> Cells:
        rows = [line.strip().strip("|").split("|") for line in self.drawing.strip().splitlines()]
        return draw(_PALETTE, list(zip(*rows, strict=True)))


TEMPLATES = {
    "dirt_shelter": Template(
        "for a first night; step in and shut the doorway with two blocks",
        """
        | . | . | d |
        |d.d|d.d|ddd|
        |d.d|d.d|ddd|
        | d | d | d |
        """,
    ),
    "small_wood_house": Template(
        "one room with a door, all from logs",
        """
        |lpDpl|lpUpl| ppp |
        |p...p|p...p|ppppp|
        |p...p|p...p|ppppp|
        |p...p|p...p|ppppp|
        |lpppl|lpppl| ppp |
        """,
    ),
    "small_stone_house": Template(
        "cobblestone walls, a plank roof, a door and a torch",
        """
        |ccDcc|ccUcc|ccccc| ppp |
        |c...c|c...c|c...c| ppp |
        |c...c|c...c|c...c| ppp |
        |c...c|c...c|c...c| ppp |
        |c..tc|c...c|c...c| ppp |
        |ccccc|ccccc|ccccc| ppp |
        """,
    ),
    "log_cabin": Template(
        "a gabled roof, windows, a bed, a chest and a table",
        """
        |lxxDxxl|lxxUxxl|>ppppp<| >pgp< |  >p<  |
        |zt....z|z.....z|>.....<| >...< |  >p<  |
        |z.....z|g.....g|>.....<| >...< |  >p<  |
        |zb....z|z.....z|>.....<| >...< |  >p<  |
        |zB..TCz|z.....z|>.....<| >...< |  >p<  |
        |lxxxxxl|lxxgxxl|>ppppp<| >ppp< |  >p<  |
        """,
    ),
}
