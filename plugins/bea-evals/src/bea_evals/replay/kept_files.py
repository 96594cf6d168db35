"""The files of the scenarios that were made from real turns."""

import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import bea

_FOLDER = "scenarios"
_SOURCES = "# From these events of her journal. Forgetting one of their authors deletes this file:"


def write_new(home: Path, name: str, toml: str, sources: Iterable[int]) -> Path:
    """It never takes the place of an earlier file."""
    stem = re.sub(r"[\W_]+", "-", name.casefold())[:60].strip("-")
    text = f"{_SOURCES} {' '.join(map(str, sources))}\n\n{toml}"
    folder = home / _FOLDER
    paths = (folder / f"{stem}-{number}.toml".lstrip("-") for number in count(1))
    try:
        folder.mkdir(exist_ok=True)
        path = next(path for path in paths if not path.exists())
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise bea.BeaError(f"Cannot write in {folder}: {error.strerror}.") from None
    return path


def forget(db: object, forgetting: bea.Forgetting) -> None:
    if not forgetting.authors:
        return
    for path in (forgetting.home / _FOLDER).glob("*.toml"):
        first_line = path.read_text(encoding="utf-8-sig", errors="replace").partition("\n")[0]
        sources = {int(number) for number in re.findall(r"[0-9]{1,18}", first_line)}
        if first_line.startswith(_SOURCES) and not sources.isdisjoint(forgetting.seqs):
            path.unlink()
