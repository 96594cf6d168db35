"""Reading TOML so that each mistake is told with its file, line and cure."""

import difflib
import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import attrs

import bea

T = TypeVar("T")
_MAX_BYTES = 5_000_000
_TYPE_NAMES = {
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    list: "a list in square brackets",
    dict: "a table in curly braces",
}
_STRING_OR_COMMENT = re.compile(r'"""(?:\\.|.)*?"""|\'\'\'.*?\'\'\'|"(?:\\.|[^"\\\n])*"|\'[^\'\n]*\'|#[^\n]*', re.S)


@attrs.frozen
class Table:
    """A TOML table that knows about where in its file it starts, which tomllib does not tell.

    Attributes:
        outline: the file's text with its strings and comments blanked, so that only keys are found in it.
        start: a place in the outline.
    """

    values: dict[str, Any]
    path: Path
    outline: str
    start: int = 0

    @classmethod
    def load(cls, path: Path) -> "Table":
        text = _read_text(path)
        try:
            values = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            problem, _, place = str(error).partition(" (at ")
            number = re.search(r"line (\d+)", place)
            line = number[1] if number else len(text.splitlines())
            cure = "Check the quotes, commas and brackets there; a table in curly braces must be on one line."
            raise bea.ConfigError(f"{path}, line {line}: this is not TOML. {problem}. {cure}") from None
        except RecursionError:
            raise bea.ConfigError(f"{path}, line 1: it is nested too deeply. Remove some brackets.") from None
        return cls(values, path, _STRING_OR_COMMENT.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text))

    def refuse(self, problem: str, key: str = "") -> NoReturn:
        line = self.outline.count("\n", 0, self._place_of(key)) + 1
        raise bea.ConfigError(f"{self.path}, line {line}: {problem}")

    def allow(self, *keys: str) -> None:
        for key in self.values:
            if key not in keys:
                self.refuse(f"there is no key `{key}` here. {suggestion(key, keys)}", key)

    def get(self, key: str, default: T) -> T:
        """The value, which must have the default's type."""
        value: T = self.values.get(key, default)
        if type(value) is not type(default):
            self.refuse(f"`{key}` must be {_TYPE_NAMES[type(default)]}.", key)
        return value

    def text(self, key: str, example: str) -> str:
        """Text that must be there."""
        value = self.get(key, "").strip()
        if not value:
            self.refuse(f'`{key}` is missing or empty. Add it, as in {key} = "{example}".', key)
        return value

    def words(self, key: str, given: Any = None) -> tuple[str, ...]:
        """A list of texts, or a single one: that of the key, or the `given` part of it."""
        value = self.values.get(key, []) if given is None else given
        words = [value] if isinstance(value, str) else value
        if not isinstance(words, list) or not all(isinstance(word, str) and word.strip("* ") for word in words):
            self.refuse(f'`{key}` must be a list of words in quotes, none of them empty, as in ["tea", "7"].', key)
        return tuple(word.strip() for word in words)

    def table(self, key: str) -> "Table":
        return attrs.evolve(self, values=self.get(key, dict[str, Any]()), start=self._place_of(key))

    def tables(self, key: str) -> list["Table"]:
        items = self.values.get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            self.refuse(f"`{key}` must be a list of tables: {key} = [{{…}}, {{…}}], or each under [[{key}]].", key)
        starts = self._starts_of_items(key)
        starts += [self._place_of(key)] * len(items)
        return [attrs.evolve(self, values=item, start=start) for item, start in zip(items, starts, strict=False)]

    def _place_of(self, key: str) -> int:
        if key not in self.values:
            return self.start
        found = re.compile(rf"(?<![\w-]){re.escape(key)}\s*[=.\]]").search(self.outline, self.start)
        return found.start() if found else self.start

    def _starts_of_items(self, key: str) -> list[int]:
        place = self._place_of(key)
        if self.outline[place + len(key) :].lstrip().startswith("]"):
            headers = re.compile(rf"{re.escape(key)}\s*\]\]").finditer(self.outline, place)
            return [header.start() for header in headers]
        starts = []
        depth = 0
        for brace in re.compile("[{}]").finditer(self.outline, place):
            if brace[0] == "{" and depth == 0:
                starts.append(brace.start())
            depth += 1 if brace[0] == "{" else -1
        return starts


def suggestion(word: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(word.strip().casefold(), known, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"There are: {', '.join(known) or 'none'}."


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise bea.ConfigError(f"Cannot read {path}: {error.strerror}. Check its name.") from None
    if len(content) > _MAX_BYTES:
        raise bea.ConfigError(f"{path} has over {_MAX_BYTES:,} bytes. Split it into several files.")
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise bea.ConfigError(f"{path}, line {line}: it is not UTF-8. Save it again with that encoding.") from None
