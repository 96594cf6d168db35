"""How often guests may start a turn, so that one troll cannot spend her day."""

import math
from collections import deque
from collections.abc import Sequence

import attrs

from bea._contract.events import PUBLIC, Event
from bea._core.attention.inbox import Queue, is_guest_chat
from bea._core.config.store import ConfigStore

_MINUTE = 60.0
_KEPT_FOR_PUBLIC = 1 / 4  # of the guests' turns, where each DM needs one of its own
_MAX_REMEMBERED = 10_000


@attrs.frozen
class _GuestTurn:
    """A turn that only guests asked for."""

    at: float
    authors: set[str]
    is_private: bool


class GuestRate:
    """All guests share one rate, and one of them may have half of it."""

    def __init__(self, config: ConfigStore) -> None:
        self._config = config
        self._turns: deque[_GuestTurn] = deque(maxlen=_MAX_REMEMBERED)

    def count(self, owed: Sequence[Event], now: float) -> None:
        """A frame counts against the rate, unless it was due for someone else anyway."""
        if all(is_guest_chat(line) for line in owed):
            authors = {line.author.key for line in owed if line.author}
            self._turns.append(_GuestTurn(now, authors, all(line.audience != PUBLIC for line in owed)))

    def allowed_from(self, queues: Sequence[Queue], now: float) -> list[float]:
        """For each queue, from when the rate lets it start a turn."""
        rate = self._config.core.attention.guest_turns_per_minute
        while self._turns and (not rate or self._turns[0].at <= now - _MINUTE):
            self._turns.popleft()
        turns = list(self._turns)
        rate_for_one = max(1, rate // 2)
        for_anyone = _free_from(turns, rate)
        for_private = 0.0
        if self._config.core.privacy == "strict":
            private_rate = max(1, rate - math.ceil(rate * _KEPT_FOR_PUBLIC))
            for_private = _free_from([turn for turn in turns if turn.is_private], private_rate)

        def for_queue(queue: Queue) -> float:
            if len(turns) < rate_for_one or not is_guest_chat(queue.lines[-1]):
                return 0.0
            for_author = _free_from([turn for turn in turns if queue.author in turn.authors], rate_for_one)
            return max(for_anyone, for_author, 0.0 if queue.audience == PUBLIC else for_private)

        return [for_queue(queue) for queue in queues]


def _free_from(turns: list[_GuestTurn], per_minute: int) -> float:
    """When one more would be within that rate."""
    return turns[-per_minute].at + _MINUTE if 0 < per_minute <= len(turns) else 0.0
