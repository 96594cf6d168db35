"""Telling something that happened from something that only moves, on a grid of 96 by 54 colours."""

from collections import deque

import attrs
import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.Image import Image

Grid = NDArray[np.int16]
Cells = NDArray[np.bool_]

WATCH_WIDTH = 384
"""Of the frames that are compared."""

_COLUMNS = 96
_ROWS = 54
_REMEMBERED_FRAMES = 45
_FRAMES_FOR_A_FADE = 4
# Differences of colour, out of 255.
_NOISE = 7
_CHANGE = 12
_OTHER_PALETTE = 16
_SAME_PALETTE = 6
_SCENE_SHARE = 0.45  # of the cells
_FEWEST_CELLS = 12  # a word or two; a cursor is less
_FEWEST_IN_A_ROW = 4
_RESTLESS_SHARE = 0.25  # of the frames in which a cell changes, from which on it counts as background


@attrs.frozen
class Change:
    """Something that appeared and stayed. `top` and `bottom` are shares of the picture's height."""

    is_scene: bool
    top: float = 0.0
    bottom: float = 1.0

    def __or__(self, other: "Change | None") -> "Change":
        other = other or self
        return Change(self.is_scene or other.is_scene, min(self.top, other.top), max(self.bottom, other.bottom))


def grid_of(frame: Image) -> Grid:
    return np.asarray(frame.resize((_COLUMNS, _ROWS), PIL.Image.Resampling.BOX), np.int16)


class ChangeDetector:
    """Give it each frame in turn. A change is reported one frame late, once it has been seen to stay."""

    def __init__(self) -> None:
        self._grids: deque[Grid] = deque(maxlen=_REMEMBERED_FRAMES)
        self._moves: deque[Cells] = deque(maxlen=_REMEMBERED_FRAMES)
        self._counts: deque[NDArray[np.int64]] = deque(maxlen=_REMEMBERED_FRAMES)

    def see(self, frame: Image) -> Change | None:
        grid = grid_of(frame)
        if not self._grids:
            self._grids.append(grid)
            return Change(is_scene=True)
        difference = _difference(grid, self._grids[-1])
        arrived = self._moves[-1] & (difference <= _NOISE) if self._moves else np.zeros_like(difference, np.bool_)
        if self._is_new_scene(grid, arrived):
            self._start_again(grid)
            return Change(is_scene=True)
        change = self._change_in(grid, arrived)
        self._grids.append(grid)
        self._moves.append(difference > _CHANGE)
        return change

    def _is_new_scene(self, grid: Grid, arrived: Cells) -> bool:
        """Most of it has changed and stands still. Or it moves, as a game does, and has taken on other colours."""
        if arrived.mean() >= _SCENE_SHARE:
            return True
        earlier = list(self._grids)[:-_FRAMES_FOR_A_FADE] or [self._grids[0]]
        if (_difference(grid, earlier[-1]) > _CHANGE).mean() < _SCENE_SHARE:
            return False
        has_settled = _palette_distance(grid, self._grids[-1]) < _SAME_PALETTE
        has_other_colours = _palette_distance(grid, earlier[-1]) > _OTHER_PALETTE
        return has_settled and has_other_colours and bool(_unlike_all(grid, earlier).mean() >= _SCENE_SHARE)

    def _change_in(self, grid: Grid, arrived: Cells) -> Change | None:
        if arrived.sum() >= _FEWEST_CELLS:
            earlier = list(self._grids)[:-1]
            is_restless = np.mean(self._moves, axis=0) > _RESTLESS_SHARE
            arrived = arrived & (~is_restless | _unlike_all(grid, earlier))
        # What moves all the time leaves some too. Each row is judged alone, or that would drown a line of dialogue.
        counts = arrived.sum(axis=1)
        usual = np.median(self._counts, axis=0) if self._counts else 0.0
        self._counts.append(counts)
        arrived = arrived & (counts >= _FEWEST_IN_A_ROW + 3 * usual)[:, np.newaxis]
        if arrived.sum() < _FEWEST_CELLS or self._was_shown_before(grid, arrived):
            return None
        rows = np.flatnonzero(arrived.any(axis=1))
        return Change(False, rows[0] / _ROWS, (rows[-1] + 1) / _ROWS)

    def _was_shown_before(self, grid: Grid, cells: Cells) -> bool:
        """As a blinking sign was, or what a box covered until it closed."""
        return any(np.abs(grid[cells] - earlier[cells]).mean() < _NOISE / 2 for earlier in list(self._grids)[:-1])

    def _start_again(self, grid: Grid) -> None:
        for remembered in (self._grids, self._moves, self._counts):
            remembered.clear()
        self._grids.append(grid)


def _difference(grid: Grid, other: Grid) -> Grid:
    """For each cell, in the colour channel where it is largest."""
    apart = np.abs(grid - other)
    largest: Grid = np.maximum(np.maximum(apart[..., 0], apart[..., 1]), apart[..., 2])
    return largest


def _unlike_all(grid: Grid, earlier: list[Grid]) -> Cells:
    """The cells whose colour they have had in none of those frames."""
    unlike = np.ones((_ROWS, _COLUMNS), np.bool_)
    for each in earlier:
        unlike &= _difference(grid, each) > _CHANGE
    return unlike


def _palette_distance(grid: Grid, other: Grid) -> float:
    """How far the colours differ, wherever in the picture they are."""
    ours, theirs = (np.sort(each.reshape(-1, 3), axis=0) for each in (grid, other))
    return float(np.abs(ours - theirs).mean())
