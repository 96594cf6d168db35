"""Small jobs that the core and many skills have in common."""

import importlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import anyio

_MOST_DOUBLINGS = 40  # far past any useful wait, and far from overflowing a float


def backoff(doublings: int, *, first: float, longest: float) -> float:
    """How many seconds to wait: `first`, doubled that many times, and never more than `longest`."""
    return min(first * 2.0 ** min(doublings, _MOST_DOUBLINGS), longest)


async def import_in_thread(module: str) -> ModuleType:
    """Import a module that is slow to load, without holding up everything else."""
    return await anyio.to_thread.run_sync(importlib.import_module, module)


@contextmanager
def writing_whole(path: Path) -> Iterator[Path]:
    """Gives a draft to write, which takes the file's place when the block ends well.

    So a crash, an error or a full disk leaves the old file as it was. Only its owner may read the new one.
    It touches the disk, so use it in a thread.
    """
    path = path.resolve()  # a link stays a link
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    os.close(descriptor)
    draft = Path(name)
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
