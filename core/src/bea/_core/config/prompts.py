"""The prompts that come with her, and merging a newer version's into the owner's copies."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from importlib import resources
from itertools import pairwise
from pathlib import Path

from bea._contract.errors import ConfigError
from bea._core.config.home import Home, write_atomically

MAX_PROMPT_BYTES = 200_000


def packaged(name: str) -> str:
    return resources.files("bea").joinpath("prompts", f"{name}.md").read_text(encoding="utf-8").strip()


def read_prompt(path: Path) -> str:
    """A prompt file of the owner's. Raises ConfigError if it cannot be used."""
    try:
        if path.stat().st_size > MAX_PROMPT_BYTES:
            raise ConfigError(f"{path} has over {MAX_PROMPT_BYTES:,} bytes. Shorten it.")
        return path.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8. Save it again with the encoding UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None


def write_default(path: Path) -> None:
    """With a record of what it was, for a later merge."""
    _original(path).parent.mkdir(parents=True, exist_ok=True)
    for each in (_original(path), path):
        write_atomically(each, packaged(path.stem) + "\n")


def bring_up_to_date(home: Home) -> Iterator[str]:
    """Says what became of each prompt that this version changed."""
    for path in (home.prompts / "soul.md", home.prompts / "operating.md"):
        original, new = _original(path), packaged(path.stem).splitlines()
        if not (path.exists() and original.exists()) or (old := _lines(original)) == new:
            continue
        if (merged := merge(old, _lines(path), new)) is None:
            write_atomically(beside := path.with_name(f"{path.name}.new"), "\n".join(new) + "\n")
            yield f"You and this version changed the same lines of {path}. Yours stays; the new text is {beside.name}."
        else:
            write_atomically(path, "\n".join(merged) + "\n")
            yield f"{path} has this version's changes, and any of yours."
        write_atomically(original, "\n".join(new) + "\n")


def merge(old: list[str], ours: list[str], theirs: list[str]) -> list[str] | None:
    """None if both changed the same lines, in different ways."""
    edits = sorted(
        {
            (start, end, tuple(side[first:last]))
            for side in (ours, theirs)
            for kind, start, end, first, last in SequenceMatcher(None, old, side, autojunk=False).get_opcodes()
            if kind != "equal"
        }
    )
    if any(later[0] < earlier[1] or later[:2] == earlier[:2] for earlier, later in pairwise(edits)):
        return None
    merged = list(old)
    for start, end, lines in reversed(edits):
        merged[start:end] = lines
    return merged


def _original(path: Path) -> Path:
    return path.parent / ".original" / path.name


def _lines(path: Path) -> list[str]:
    return [line.rstrip() for line in read_prompt(path).splitlines()]
