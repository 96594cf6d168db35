"""What the groups of tools share."""

from collections.abc import Callable
from typing import Any, TypeVar

import bea
from bea_minecraft.game import Game

Number = TypeVar("Number", int, float)

HANDS = bea.Lane("hands", replaces=True)
_LONGEST_SECONDS = 900.0  # each action has a shorter deadline of its own, from the body


class ToolGroup:
    """Each public method of a group, besides `tools`, is a tool. Its docstring is what the model reads."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._ask = game.body.ask


def timed(*functions: Callable[..., Any], trust: bea.Trust = bea.Trust.GUEST) -> list[bea.Tool]:
    return [bea.tool(function, lane=HANDS, timeout=_LONGEST_SECONDS, trust=trust) for function in functions]


def instant(*functions: Callable[..., Any], private: bool = False) -> list[bea.Tool]:
    return [bea.tool(function, private=private) for function in functions]


def within(name: str, value: Number, low: int, high: int) -> Number:
    if not low <= value <= high:
        raise bea.ToolError(f"{name} must be from {low} to {high}.")
    return value


def amount(count: int | None) -> int | None:
    return None if count is None else within("count", count, 1, 2304)  # a full inventory
