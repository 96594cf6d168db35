"""Lore: entries that enter her briefing when their keys come up."""

import re
import time
from collections.abc import Callable
from typing import Any

import attrs
import regex

import bea

MAX_ENTRIES = 5000
_MAX_KEYS = 100
_MAX_KEY_CHARACTERS = 300
_MAX_DEPTH = 50
_ROUNDS = 3
_PATTERN_SECONDS = 0.1  # for all of a turn's patterns together
_DECORATOR = re.compile(r"(?m)^@@@?(\w+)[ \t]*(.*)\n?")
_HONOURED = ("activate", "dont_activate", "additional_keys", "exclude_keys")
_SLASHED = re.compile(r"/(.+)/([a-z]*)", re.DOTALL)
_HUGE_REPEAT = re.compile(r"\{\d{3,}|\{\d*,\d{3,}|\}.*\}.*\}")  # compiling one unrolls it, with no timeout


@attrs.frozen
class Entry:
    """One piece of lore. It comes to her when one of its `keys` is mentioned, or always if it is `constant`."""

    content: str
    keys: list[str] = attrs.Factory(list)
    also: list[str] = attrs.Factory(list)
    """If there are any, one of these must come up too."""
    unless: list[str] = attrs.Factory(list)
    constant: bool = False
    patterns: bool = False
    case_sensitive: bool = False
    order: float = 0.0
    priority: float = 0.0


@attrs.frozen
class Lorebook:
    """A card's lore, and how to scan for it."""

    entries: list[Entry] = attrs.Factory(list)
    depth: int = 4
    """How many of the latest lines are scanned."""
    tokens: int = 0
    recursive: bool = False

    def lore_for(self, text: str, tokens: int, expand: Callable[[str], str]) -> list[str]:
        """The entries that the text calls for, as many as fit, in the card's order."""
        room = min(tokens, self.tokens or tokens)
        kept: list[tuple[float, str]] = []
        for entry in sorted(self._called_for(text), key=lambda entry: -entry.priority):
            content = expand(entry.content)
            size = bea.estimate_tokens(content) + 1
            if content and size <= room:
                room -= size
                kept.append((entry.order, content))
        return [content for _, content in sorted(kept, key=lambda pair: pair[0])]

    def _called_for(self, text: str) -> list[Entry]:
        """In a recursive book, one entry's words may call for another."""
        deadline = time.monotonic() + _PATTERN_SECONDS
        active: dict[int, Entry] = {}
        for _ in range(_ROUNDS if self.recursive else 1):
            scanned = "\n".join([text, *(entry.content for entry in active.values())])[:50_000]
            scan = _Scan(scanned, scanned.casefold(), deadline)
            active |= {place: entry for place, entry in enumerate(self.entries) if scan.calls_for(entry)}
        return list(active.values())


@attrs.frozen
class _Scan:
    """The text that is searched for keys. Patterns match nothing once the deadline has passed."""

    text: str
    folded: str
    deadline: float

    def calls_for(self, entry: Entry) -> bool:
        def any_of(keys: list[str]) -> bool:
            return any(self._has(key, entry) for key in keys)

        called = any_of(entry.keys) and (not entry.also or any_of(entry.also))
        return (entry.constant or called) and not any_of(entry.unless)

    def _has(self, key: str, entry: Entry) -> bool:
        slashed = _SLASHED.fullmatch(key)
        if slashed:
            return self._matches(slashed[1], ignore_case="i" in slashed[2])
        has_special_characters = re.escape(key).replace("\\ ", " ") != key
        if entry.patterns and has_special_characters:
            return self._matches(key, ignore_case=not entry.case_sensitive)
        return key in self.text if entry.case_sensitive else key.casefold() in self.folded

    def _matches(self, pattern: str, *, ignore_case: bool) -> bool:
        seconds_left = self.deadline - time.monotonic()
        if seconds_left <= 0 or _HUGE_REPEAT.search(pattern):
            return False
        flags = regex.IGNORECASE if ignore_case else 0
        try:
            return regex.search(pattern, self.text, flags, timeout=seconds_left) is not None
        except (regex.error, TimeoutError, RecursionError):
            return False


def read_lorebook(book: Any) -> tuple[Lorebook, list[str]]:
    """And what of it is left out."""
    if not isinstance(book, dict):
        return Lorebook(), []
    given = book["entries"] if isinstance(book.get("entries"), list) else []
    if len(given) > MAX_ENTRIES:
        raise bea.BeaError(f"A lorebook may have {MAX_ENTRIES:,} entries.")
    entries = []
    ignored = set[str]()
    for entry in given:
        if isinstance(entry, dict) and entry.get("enabled", True) and isinstance(entry.get("content"), str):
            decorators = dict(_DECORATOR.findall(entry["content"]))
            ignored |= decorators.keys() - _HONOURED
            if "dont_activate" not in decorators or "activate" in decorators:
                entries.append(_entry(entry, decorators))
    depth = min(_number(book.get("scan_depth")) or 4, _MAX_DEPTH)
    tokens = _number(book.get("token_budget"))
    lorebook = Lorebook(entries, max(1, int(depth)), max(0, int(tokens)), bool(book.get("recursive_scanning")))
    return lorebook, [f"the decorator @@{name}" for name in sorted(ignored)]


def _entry(entry: dict[str, Any], decorators: dict[str, str]) -> Entry:
    order = _number(entry.get("insertion_order"))
    return Entry(
        _DECORATOR.sub("", entry["content"]).strip().encode(errors="replace").decode(),
        _keys(entry.get("keys")),
        _keys(entry.get("secondary_keys") if entry.get("selective") else None)
        + _keys(decorators.get("additional_keys")),
        _keys(decorators.get("exclude_keys")),
        constant=bool(entry.get("constant")) or "activate" in decorators,
        patterns=bool(entry.get("use_regex")),
        case_sensitive=bool(entry.get("case_sensitive")),
        order=order,
        priority=order if entry.get("priority") is None else _number(entry["priority"]),
    )


def _keys(given: Any) -> list[str]:
    if isinstance(given, str):
        given = given.split(",")
    if not isinstance(given, list):
        return []
    keys = (str(each).strip()[:_MAX_KEY_CHARACTERS] for each in given[:_MAX_KEYS])
    return [key for key in keys if key]


def _number(given: Any) -> float:
    return float(given) if isinstance(given, int | float) and abs(given) < 1e9 else 0.0
