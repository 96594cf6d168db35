"""The files of the scenarios that were made from real turns."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import bea

_FOLDER = "scenarios"
_SOURCES = "# From these events of her journal. Forgetting one of their authors deletes this file:"
_AUTHORS = "# Marks of those authors, for when the events have expired:"


def write_new(home: Path, name: str, toml: str, sources: Sequence[bea.Event]) -> Path:
    """It never takes the place of an earlier file."""
    stem = re.sub(r"[\W_]+", "-", name.casefold())[:60].strip("-")
    salt = secrets.token_hex(8)
    seqs = " ".join(str(event.seq) for event in sources)
    marks = " ".join(sorted({_mark_of(event.author.key, salt) for event in sources if event.author}))
    text = f"{_SOURCES} {seqs}\n{_AUTHORS} {salt} {marks}\n\n{toml}"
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
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        if text.startswith(_SOURCES) and _is_from(forgetting, text):
            path.unlink()


def _is_from(forgetting: bea.Forgetting, text: str) -> bool:
    first_line, _, rest = text.partition("\n")
    seqs = {int(number) for number in re.findall(r"[0-9]{1,18}", first_line)}
    salt, _, marks = rest.partition("\n")[0].removeprefix(_AUTHORS).strip().partition(" ")
    return not seqs.isdisjoint(forgetting.seqs) or any(_mark_of(key, salt) in marks for key in forgetting.authors)


def _mark_of(author: str, salt: str) -> str:
    """It is short, so that it fits many accounts, and a shared file gives nobody's away."""
    return hashlib.sha256(f"{salt} {author}".encode()).hexdigest()[:5]
