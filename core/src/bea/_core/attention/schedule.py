"""When the next turn is due: bursts, cooldowns, quiet hours and the guests' rate."""

import math
from collections import deque
from collections.abc import Iterable
from datetime import datetime, timedelta

import attrs

from bea._contract.clock import Clock
from bea._contract.events import PUBLIC, Event, Trust
from bea._core.attention.inbox import Inbox, Queue, Readable, is_guest_chat
from bea._core.config.store import ConfigStore

_MINUTE = 60.0
_KEPT_FOR_PUBLIC = 1 / 4  # of the guests' turns, where each DM needs one of its own


@attrs.frozen
class Due:
    at: float
    audience: str
    """Of the most pressing line."""
    addressed: bool


@attrs.frozen
class _GuestTurn:
    at: float
    authors: set[str]
    is_private: bool


def _free_from(turns: list[_GuestTurn], per_minute: int) -> float:
    return turns[-per_minute].at + _MINUTE if 0 < per_minute <= len(turns) else 0.0


def quiet_until(hours: tuple[int, ...], local: datetime) -> datetime | None:
    """When the quiet hours end, if this moment is in them. They may span midnight."""
    start, end = hours or (0, 0)
    if not (start <= local.hour < end if start <= end else local.hour >= start or local.hour < end):
        return None
    return local.replace(minute=0, second=0, microsecond=0) + timedelta(hours=(end - local.hour) % 24 or 24)


class Schedule:
    def __init__(self, inbox: Inbox, config: ConfigStore, clock: Clock) -> None:
        self._inbox = inbox
        self._config = config
        self._clock = clock
        self._guest_turns: deque[_GuestTurn] = deque(maxlen=10_000)
        self._last_was_private: bool | None = None
        self.last_turn = -math.inf
        self.held = False
        """While it is set, no turn is due. A sandbox decides by it when she takes one."""

    def next(self, readable: Readable) -> Due | None:
        if self.held:
            return None
        addressed, ambient = self._next_addressed(readable), self._next_ambient(readable)
        if addressed and addressed.at <= self._clock.now() + self._config.core.consciousness.max_window:
            return addressed  # the ambient lines ride with it
        return min(filter(None, (addressed, ambient)), key=lambda due: due.at, default=None)

    def has_input_for_turn(self, readable: Readable) -> bool:
        """Whether addressed lines are waiting that may keep a turn going."""
        now = self._clock.now()
        return any(at <= now for at, _ in self._allowed(readable))

    def charge(self, owed: Iterable[Event]) -> None:
        """Count a frame against the guests' rate, unless it was due for someone else anyway."""
        lines = list(owed)
        if not lines:
            return
        self._last_was_private = all(line.audience != PUBLIC for line in lines)
        if all(map(is_guest_chat, lines)):
            authors = {line.author.key for line in lines if line.author}
            self._guest_turns.append(_GuestTurn(self._clock.now(), authors, self._last_was_private))

    def _next_addressed(self, readable: Readable) -> Due | None:
        if not (allowed := self._allowed(readable)):
            return None
        earliest = max(self._clock.now(), min(at for at, _ in allowed))
        ready = [queue for at, queue in allowed if at <= earliest]
        first = min(ready, key=self._precedence)
        return Due(max(earliest, self._burst_end(ready)), first.audience, addressed=True)

    def _precedence(self, queue: Queue) -> tuple[bool, bool, int]:
        """The owner goes first. Then the public and the private conversations take turns, the oldest line first."""
        had_last_turn = (queue.audience != PUBLIC) == self._last_was_private
        return queue.lines[0].trust is not Trust.OWNER, had_last_turn, queue.lines[0].seq

    def _burst_end(self, queues: list[Queue]) -> float:
        if any(queue.lines[-1].kind == "voice" for queue in queues):
            return 0.0
        rules = self._config.core.consciousness
        last = max(queue.last_arrival for queue in queues)
        # Chatter around an addressed line belongs to its burst, but a busy room must not keep her waiting.
        quiet = min(self._inbox.last_arrival + rules.window, last + 3 * rules.window)
        return min(quiet, min(queue.first_arrival for queue in queues) + max(rules.max_window, rules.window))

    def _allowed(self, readable: Readable) -> list[tuple[float, Queue]]:
        """Each queue, and from when the rate lets it start a turn."""
        rate, turns = self._config.core.attention.guest_turns_per_minute, self._guest_turns
        while turns and (not rate or turns[0].at <= self._clock.now() - _MINUTE):
            turns.popleft()
        share = max(1, rate // 2)
        anyone = _free_from(list(turns), rate)
        in_private = 0.0
        if self._config.core.privacy == "strict":
            private_rate = max(1, rate - math.ceil(rate * _KEPT_FOR_PUBLIC))
            in_private = _free_from([turn for turn in turns if turn.is_private], private_rate)

        def allowed_from(queue: Queue) -> float:
            if len(turns) < share or not is_guest_chat(queue.lines[-1]):
                return queue.rests_until
            own = _free_from([turn for turn in turns if queue.author in turn.authors], share)
            return max(queue.rests_until, anyone, own, 0.0 if queue.audience == PUBLIC else in_private)

        return [(allowed_from(queue), queue) for queue in self._inbox.queues.values() if readable(queue.audience)]

    def _next_ambient(self, readable: Readable) -> Due | None:
        rules, burst = self._config.core.attention, self._config.core.consciousness
        dues = []
        for audience, ambient in self._inbox.ambient.items():
            if ambient.top and readable(audience):
                cooldown = rules.voice_cooldown_seconds if ambient.in_call else rules.cooldown_seconds
                settled = min(ambient.last_arrival + burst.window, ambient.since + max(burst.max_window, burst.window))
                lingered = ambient.since + (1 - ambient.top) * min(cooldown / 4, 5.0)
                dues.append((max(settled, lingered, self.last_turn + cooldown), ambient.since, audience))
        if not dues:
            return None
        at, _, audience = min(dues)
        morning = quiet_until(rules.quiet_hours, self._clock.local(max(at, self._clock.now())))
        return Due(morning.timestamp() if morning else at, audience, addressed=False)
