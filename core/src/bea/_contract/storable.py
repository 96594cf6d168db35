"""Making values fit to store, or refusing them to whoever gave them."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

LATEST_TIME = 32_503_680_000  # the year 3000; Windows shows no later date
MAX_DATA_CHARACTERS = 5_000_000
MAX_DATA_DEPTH = 100


def whole_characters(text: str) -> str:
    """JSON can carry half a surrogate pair, which no database or socket takes."""
    if not isinstance(text, str):
        raise TypeError(f"text is needed here, not {type(text).__name__}; convert it with str()")
    return text if text.isascii() else text.encode(errors="replace").decode()


def to_seconds(moment: float | datetime | None) -> float | None:
    """Seconds since 1970. A datetime with no zone is in the machine's, as `datetime.now()` is."""
    if moment is None:
        return None
    if isinstance(moment, bool) or not isinstance(moment, int | float | datetime):
        raise TypeError(f"ts must be a datetime or seconds since 1970, not {type(moment).__name__}")
    try:
        seconds = moment.timestamp() if isinstance(moment, datetime) else float(moment)
    except (ValueError, OverflowError, OSError):
        raise ValueError("ts must lie between the years 1970 and 3000") from None
    if LATEST_TIME <= seconds < LATEST_TIME * 1000:
        raise ValueError(f"ts is in seconds since 1970, and {seconds:.0f} looks like milliseconds; divide it by 1000")
    if not 0 <= seconds < LATEST_TIME:
        raise ValueError(f"ts must be a datetime or seconds since 1970, before the year 3000, not {moment}")
    return seconds


def to_json(data: Mapping[str, Any]) -> Mapping[str, Any]:
    """A copy as the journal will give it back, so that readers see the same before and after a restart."""
    if not isinstance(data, Mapping):
        raise TypeError(f"data must be a dict, not {type(data).__name__}")
    if not data:
        return {}
    too_deep = ValueError(f"data may be nested {MAX_DATA_DEPTH} levels deep")
    try:
        written = json.dumps(dict(data), ensure_ascii=False, allow_nan=False)
        copy: dict[str, Any] = json.loads(whole_characters(written))
    except RecursionError:
        raise too_deep from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"data may hold only text, finite numbers, booleans, lists and dicts ({error})") from None
    if len(written) > MAX_DATA_CHARACTERS:
        raise ValueError(f"data may have {MAX_DATA_CHARACTERS:,} characters as JSON, not {len(written):,}")
    if _depth(copy) > MAX_DATA_DEPTH:
        raise too_deep
    return copy


def _depth(data: dict[str, Any]) -> int:
    depth = 0
    level: list[Any] = [data]
    while level:
        depth += 1
        level = [item for container in level for item in _items_of(container) if isinstance(item, dict | list)]
    return depth


def _items_of(container: dict[str, Any] | list[Any]) -> Iterable[Any]:
    return container.values() if isinstance(container, dict) else container
