"""Laying a line out in pages as its clauses come, with the moment at which each letter appears."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

import attrs
import wcwidth

from bea_obs.settings import Settings

_MARKUP = re.compile(r"(?<![\d*])\*+(?=[^\s*])|(?<=[^\s\d*])\*+|\*\*|`+|\[(?=[^\[\]]*\]\()|\]\([^)\s]*\)")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x9f]")


@attrs.frozen
class Timed:
    """This is text, and when each of its characters appears. Those of one emoji or accented letter appear together."""

    text: str = ""
    times: tuple[float, ...] = ()

    def __add__(self, other: "Timed") -> "Timed":
        return Timed(self.text + other.text, self.times + other.times)

    def delayed(self, seconds: float) -> "Timed":
        return Timed(self.text, tuple(time + seconds for time in self.times))

    def tidied(self) -> "Timed":
        """Without Markdown's marks, with each run of white space as one space, and with times that never go back."""
        marks = {place for mark in _MARKUP.finditer(self.text) for place in range(*mark.span())}
        kept: list[tuple[str, float]] = []
        for place, (letter, time) in enumerate(zip(self.text, self.times, strict=True)):
            repeats_space = letter.isspace() and kept and kept[-1][0] == " "
            if not (place in marks or repeats_space or _UNPRINTABLE.match(letter)):
                kept.append((" " if letter.isspace() else letter, time))
        return Timed("".join(letter for letter, _ in kept), tuple(accumulate((time for _, time in kept), max)))


def typed(text: str, start: float, delay: float) -> Timed:
    """One letter every `delay` seconds. A wide one takes two turns, as it takes two places."""
    times: list[float] = []
    for letter in wcwidth.iter_graphemes(text):
        times.extend(start for _ in letter)
        start += delay * max(1, wcwidth.width(letter))
    return Timed(text, tuple(times))


def spoken(text: str, start: float, seconds: float, words: Sequence[tuple[float, int]], delay: float) -> Timed:
    """Each word is begun as it is said, and typed fast enough to be whole before the next."""
    timed = Timed()
    for (begins, end), (next_begins, _) in pairwise([*words, (seconds, len(text))]):
        word = text[len(timed.text) : end]
        letters = max(1, len(word), wcwidth.width(word))
        timed += typed(word, start + begins, min(delay, (next_begins - begins) / letters))
    return timed + typed(text[len(timed.text) :], max(timed.times, default=start), 0)


@attrs.frozen
class Page:
    """A page is what the caption shows at one time, wrapped into lines at one font size."""

    source: Timed
    """Unwrapped, to be laid out again if more joins it."""
    wrapped: Timed
    size: int

    @property
    def start(self) -> float:
        return self.wrapped.times[0]

    def at(self, now: float) -> tuple[str, str]:
        """What is typed by then, and what is still to come."""
        shown = bisect_right(self.wrapped.times, now)
        return self.wrapped.text[:shown], self.wrapped.text[shown:]


class Captions:
    """This lays out the pages of one line."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.pages: list[Page] = []

    @property
    def end(self) -> float:
        """When the last letter appears."""
        return self.pages[-1].wrapped.times[-1] if self.pages else -math.inf

    def page_at(self, now: float) -> Page | None:
        return next((page for page in reversed(self.pages) if page.start <= now), None)

    def add(self, clause: Timed, *, may_wait: bool) -> None:
        """It joins the last page if it fits there, or if that page has hardly been seen. Otherwise it turns the page.

        With `may_wait`, no voice sets the pace, so a page is held back until the one before has had its time.
        """
        least = self._settings.text_min_duration
        clause = clause.tidied()
        if self.pages and clause.text:
            last = self.pages[-1]
            joined = (last.source + clause).tidied()
            fitted = self._paginate(joined, last.size)
            if len(fitted) == 1:
                self.pages[-1:] = fitted
                return
            if clause.times[0] - last.start < least and not may_wait:
                clause = joined
                self.pages.pop()
        for page in self._fit(clause):
            if may_wait and self.pages:
                wait = max(0.0, self.pages[-1].start + least - page.start, self.end - page.start)
                page = Page(page.source.delayed(wait), page.wrapped.delayed(wait), page.size)
            self.pages.append(page)

    def _fit(self, text: Timed) -> list[Page]:
        """One page in the largest font that allows it, or else several in the smallest."""
        settings = self._settings
        smallest = min(settings.text_min_font_size, settings.text_font_size)
        sizes = [*range(settings.text_font_size, smallest, -settings.text_font_step), smallest]

        def fits(size: int) -> bool:
            return len(self._paginate(text, size)) <= 1

        first_that_fits = bisect_right(sizes, False, hi=len(sizes) - 1, key=fits)
        return self._paginate(text, sizes[first_that_fits])

    def _paginate(self, text: Timed, size: int) -> list[Page]:
        settings = self._settings
        width = settings.text_line_width * settings.text_font_size // size
        spans = []
        place = 0
        for line in wcwidth.wrap(text.text.strip(), width):
            place = text.text.index(line, place) + len(line)
            spans.append((place - len(line), place))
        pages = []
        for first in range(0, len(spans), settings.text_lines):
            lines = spans[first : first + settings.text_lines]
            wrapped = Timed()
            for start, end in lines:
                if wrapped.text:
                    wrapped += Timed("\n", (text.times[start],))
                wrapped += Timed(text.text[start:end], text.times[start:end])
            rest = slice(lines[0][0], None)
            pages.append(Page(Timed(text.text[rest], text.times[rest]), wrapped, size))
        return pages
