"""Merging a newer version's prompts into the owner's copies."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from bea._core.config.home import Home, write_atomically
from bea._core.config.prompts import original_of, packaged, read_prompt


class _Edit(NamedTuple):
    """The old lines from `start` up to `end` become `lines`."""

    start: int
    end: int
    lines: tuple[str, ...]


def bring_up_to_date(home: Home) -> Iterator[str]:
    """Says what became of each prompt that this version changed."""
    for path in (home.prompts / "soul.md", home.prompts / "operating.md"):
        original = original_of(path)
        if not path.exists() or not original.exists():
            continue
        old = _read_lines(original)
        new = packaged(path.stem).splitlines()
        if old == new:
            continue
        merged = merge(old, _read_lines(path), new)
        if merged is None:
            beside = path.with_name(f"{path.name}.new")
            _write_lines(beside, new)
            yield f"You and this version changed the same lines of {path}. Yours stays; the new text is {beside.name}."
        else:
            _write_lines(path, merged)
            yield f"{path} has this version's changes, and any of yours."
        _write_lines(original, new)


def merge(old: list[str], ours: list[str], theirs: list[str]) -> list[str] | None:
    """None if both changed the same lines, in different ways. The merge3 package does this too, but is GPL."""
    edits = sorted(_edits(old, ours) | _edits(old, theirs))
    for earlier, later in pairwise(edits):
        if later.start < earlier.end or (later.start, later.end) == (earlier.start, earlier.end):
            return None
    merged = list(old)
    for edit in reversed(edits):
        merged[edit.start : edit.end] = edit.lines
    return merged


def _edits(old: list[str], new: list[str]) -> set[_Edit]:
    changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return {_Edit(start, end, tuple(new[first:last])) for kind, start, end, first, last in changes if kind != "equal"}


def _read_lines(path: Path) -> list[str]:
    return [line.rstrip() for line in read_prompt(path).splitlines()]


def _write_lines(path: Path, lines: list[str]) -> None:
    write_atomically(path, "\n".join(lines) + "\n")
