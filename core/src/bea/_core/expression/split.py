"""Splitting a message into pieces that an outlet takes."""

import bisect
from collections.abc import Callable

import regex

_FENCE = regex.compile(r"(?m)^[ \t]*(```[\w+#.-]{0,20})[^`\n]*$")
_BREAKS = [regex.compile("(?r)" + pattern) for pattern in (r"\n\n", r"\n", r"[.!?…]\s|[。！？]", r"\s", r"[、，]")]
_GRAPHEME = regex.compile(r"\X")
_CLOSE = "\n```"
_SHORTEST_WITH_FENCES = 80


def split_message(text: str, limit: int, length: Callable[[str], int] = len) -> list[str]:
    """In order, each within the limit. A code block that is cut is closed, and reopened in the next piece."""
    pieces = []
    text = text.strip()
    mends_fences = "```" in text and limit >= _SHORTEST_WITH_FENCES
    room = limit - length(_CLOSE) if mends_fences else limit
    while length(text) > limit:
        cut = _best_cut(text, room, length)
        piece, text = text[:cut], text[cut:]
        fences = _FENCE.findall(piece) if mends_fences else []
        is_inside_code = len(fences) % 2 == 1
        if is_inside_code:
            pieces.append(piece.rstrip("\n") + _CLOSE)
            text = f"{fences[-1]}\n{text}"
        else:
            pieces.append(piece.rstrip())
            text = text.lstrip()
    return [piece for piece in (*pieces, text) if piece]


def _best_cut(text: str, limit: int, length: Callable[[str], int]) -> int:
    """At the strongest break in the second half of what fits, or else between two whole characters."""
    ends = range(min(len(text), limit) + 1)
    first_too_long = bisect.bisect_right(ends, limit, key=lambda end: length(text[:end]))
    fits = max(1, first_too_long - 1)
    for pattern in _BREAKS:
        if match := pattern.search(text, fits // 2, fits):
            return match.end()
    whole = [match.start() for match in _GRAPHEME.finditer(text, 0, fits + 1)][-1]
    return whole if whole > fits // 2 else fits
