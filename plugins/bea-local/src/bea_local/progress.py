"""Showing long work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import bea

OnProgress = Callable[[int, int], None]
"""Hears how much is done, and the total."""


@contextmanager
def showing(host: bea.Host, label: str) -> Iterator[OnProgress]:
    """The bar appears with the first report, and goes however the work ends."""
    is_shown = False

    def advance(done: int, total: int) -> None:
        nonlocal is_shown
        if done < total or is_shown:
            host.progress(label, done, total)
        is_shown = done < total

    try:
        yield advance
    except BaseException:
        advance(0, 0)
        raise
    advance(1, 1)


def in_words(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
