"""Counting the turns that failed on a line, so that it is tried again but not for ever.

The count travels in the waiting line's data and is not journalled, so a restart gives a line its tries anew.
"""

import attrs

from bea._contract.events import Event

MOST_TRIES = 3
_SECONDS_BETWEEN_TRIES = 20.0


def after_failed_try(line: Event, now: float, *, at_once: bool) -> Event:
    """`at_once` lets the second try follow the first with no wait."""
    tries = line.data.get("tries", 0) + 1
    wait = 0.0 if at_once and tries == 1 else _SECONDS_BETWEEN_TRIES
    return attrs.evolve(line, data={**line.data, "tries": tries, "next_try": now + wait})


def next_try(line: Event) -> float:
    return float(line.data.get("next_try", 0.0))


def is_on_last_try(line: Event) -> bool:
    """Then it gets a frame to itself, in case another line was what the model choked on."""
    return bool(line.data.get("tries", 0) >= MOST_TRIES - 1)


def is_out_of_tries(line: Event) -> bool:
    return bool(line.data.get("tries", 0) >= MOST_TRIES)
