"""Showing long work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import bea

Advance = Callable[[int, int], None]
"""Hears how much is done, and the total."""


@contextmanager
def showing(host: bea.Host, label: str) -> Iterator[Advance]:
    """The bar appears with the first report, and goes however the work ends."""
    unfinished = 0

    def advance(done: int, total: int) -> None:
        nonlocal unfinished
        if done < total or unfinished:
            host.progress(label, done, total)
        unfinished = total if done < total else 0

    try:
        yield advance
    finally:
        advance(unfinished, unfinished)


def in_words(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
