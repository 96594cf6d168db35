"""config.json as the owner wrote it: parsed with helpful errors, and addressed by dotted path in any letter case."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bea._contract.errors import ConfigError

Document = dict[str, Any]
MAX_BYTES = 1_000_000
MISSING: Any = object()

_BACKSLASH_CURE = 'Write each backslash in a path twice ("C:\\\\Users"), or use forward slashes.'


def read_document(path: Path) -> Document:
    """A file that is missing or empty is an empty config. Raises ConfigError."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise ConfigError(f"{path} has {len(content):,} bytes; a config may have {MAX_BYTES:,}.")
    try:
        document = json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            return {}
        cure = _BACKSLASH_CURE if "escape" in error.msg else "Check the quotes and commas; JSON has no comments."
        raise ConfigError(f"{path}, line {error.lineno}, column {error.colno}: {error.msg}. {cure}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8. Save it again with the encoding UTF-8.") from None
    except RecursionError:
        raise ConfigError(f"{path} is nested too deeply to be a config.") from None
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from None
    if not isinstance(document, dict):
        raise ConfigError(f"{path} must hold one object, in curly braces.")
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> Document:
    document: Document = {}
    for key, value in pairs:
        if key in document:
            raise ValueError(f'"{key}" is there twice. Merge the two.')
        document[key] = value
    return document


def _as_written(section: Document, name: str) -> str:
    return next((key for key in section if key.strip().casefold() == name.casefold()), name)


def lookup(document: Document, path: str) -> Any:
    """The value at that path, or MISSING."""
    value: Any = document
    for name in path.split("."):
        if not isinstance(value, dict):
            return MISSING
        value = value.get(_as_written(value, name), MISSING)
    return value


def assign(document: Document, path: str, value: Any) -> None:
    """Set the path, or remove it if the value is MISSING."""
    *sections, last = path.split(".")
    for name in sections:
        key = _as_written(document, name)
        if not isinstance(document.get(key), dict):
            document[key] = {}
        document = document[key]
    if value is MISSING:
        document.pop(_as_written(document, last), None)
    else:
        document[_as_written(document, last)] = value


def walk(document: Document, is_section: Callable[[str], bool], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each path and value, going into sections only."""
    for key, value in document.items():
        path = prefix + key.strip().casefold()
        if isinstance(value, dict) and is_section(path):
            yield from walk(value, is_section, path + ".")
        else:
            yield path, value
