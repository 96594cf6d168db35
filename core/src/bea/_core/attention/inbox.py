"""The lines that she has not read yet, and which of them go into the next frame."""

import heapq
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

import attrs

from bea._contract.events import PUBLIC, Event, Trust
from bea._core.attention.texture import Texture
from bea._core.attention.tries import is_on_last_try, next_try

IMAGES_PER_FRAME = 4
_AMBIENT_LINES = 300
_AMBIENT_AUDIENCES = 1000
_BACKLOG = 20_000
_GUEST_BACKLOG = 2000
_PRIVATE_GUEST_BACKLOG = 1500  # so that a flood of DMs leaves room for public lines
_BACKLOG_PER_GUEST = 50

Readable = Callable[[str], bool]
"""Whether an audience's lines may be taken."""


def is_guest_chat(line: Event) -> bool:
    """These have a rate. A donation, a voice or an action's result does not."""
    return line.author is not None and line.kind == "chat" and line.trust is Trust.GUEST


def no_longer_owed(line: Event) -> Event:
    return attrs.evolve(line, data={**line.data, "pending": False}) if line.is_pending else line


@attrs.define
class Queue:
    """One author's owed lines to one audience."""

    audience: str
    author: str
    first_arrival: float
    last_arrival: float
    lines: deque[Event] = attrs.Factory(deque)

    @property
    def rests_until(self) -> float:
        """After a turn that failed on its lines. A new line ends the rest."""
        return next_try(self.lines[-1])

    @property
    def goes_alone(self) -> bool:
        return is_on_last_try(self.lines[0])

    @property
    def is_owners(self) -> bool:
        return self.lines[0].trust is Trust.OWNER


class _Ranked(NamedTuple):
    """A line in a heap: the least pressing and oldest comes first."""

    priority: float
    seq: int
    line: Event


@attrs.define
class Ambient:
    """One audience's lines that are not for her: the best of them, and the rest as texture.

    Attributes:
        top_priority: the highest among those that may start a turn, or 0 if none may.
        first_arrival: of those, as is `last_arrival`.
        in_call: one of those was spoken.
    """

    best: list[_Ranked] = attrs.Factory(list)
    texture: Texture = attrs.Factory(Texture)
    top_priority: float = 0.0
    first_arrival: float = 0.0
    last_arrival: float = 0.0
    in_call: bool = False


@attrs.define
class Batch:
    """A frame that is being filled, and by audience the texture of what did not fit."""

    tokens_left: int
    size_of: Callable[[Event], int]
    lines: list[Event] = attrs.Factory(list)
    textures: dict[str, Texture] = attrs.Factory(dict)
    images_left: int = IMAGES_PER_FRAME

    def add_if_it_fits(self, line: Event) -> bool:
        """The first line always does."""
        size = self.size_of(line)
        images = 0 if is_glimpse(line) else line.image_count  # of those she is shown only one
        if self.lines and (size > self.tokens_left or images > self.images_left):
            return False
        self.tokens_left -= size
        self.images_left -= images
        self.lines.append(line)
        return True


class Inbox:
    """Owed lines wait in a queue for each author. The others are ambient, and only the best are kept whole.

    Attributes:
        newest_seq: that of the newest line that has come in.
        has_had_private_lines: the journal holds a private line, whether she has read it or not.
    """

    def __init__(self) -> None:
        self.queues: dict[tuple[str, str], Queue] = {}
        self.ambient: dict[str, Ambient] = {}
        self.last_arrival = 0.0
        self.newest_seq = 0
        self.has_had_private_lines = False
        self._owed_count = 0

    def lines(self) -> Iterator[Event]:
        for queue in self.queues.values():
            yield from queue.lines
        for ambient in self.ambient.values():
            yield from (ranked.line for ranked in ambient.best)

    def admit(self, line: Event, now: float, *, guests_limited: bool) -> bool:
        """False if it was owed but the backlog is full, so that it is now only ambient."""
        self.last_arrival = now
        if not line.is_pending:
            self.add_ambient(line, now)
            return True
        key = _queue_key(line)
        queue = self.queues.get(key) or Queue(*key, now, now)
        if self._owed_count >= _BACKLOG or (guests_limited and self._is_over_guest_backlog(line, queue)):
            self.add_ambient(line, now, wakes=False)
            return False
        queue.lines.append(line)
        queue.last_arrival = now
        self.queues[key] = queue
        self._owed_count += 1
        return True

    def add_ambient(self, line: Event, now: float, *, wakes: bool = True) -> None:
        """Unless it `wakes` her, it only rides along with a turn that starts for another reason."""
        if line.audience not in self.ambient:
            if len(self.ambient) >= _AMBIENT_AUDIENCES:
                oldest = next(iter(self.ambient))
                del self.ambient[oldest]
            self.ambient[line.audience] = Ambient()
        ambient, priority = self.ambient[line.audience], line.priority
        if wakes and priority > 0:
            if not ambient.top_priority:
                ambient.first_arrival = now
            ambient.last_arrival = now
            ambient.top_priority = max(ambient.top_priority, priority)
            ambient.in_call |= line.kind == "voice"
        heapq.heappush(ambient.best, _Ranked(priority, line.seq, no_longer_owed(line)))
        if len(ambient.best) > _AMBIENT_LINES:
            ambient.texture.add(heapq.heappop(ambient.best).line)

    def take(self, readable: Readable, tokens: int, size_of: Callable[[Event], int], now: float) -> Batch:
        """Fill a frame. Owed lines that do not fit stay; other lines that do not fit fold."""
        batch = Batch(tokens, size_of)
        ready = [queue for queue in self.queues.values() if readable(queue.audience) and queue.rests_until <= now]
        sharing = [queue for queue in ready if not queue.goes_alone]
        if ready and not sharing:
            self._take_owed(ready[:1], batch)
            return batch
        self._take_owed(sharing, batch)
        self._take_ambient(readable, batch)
        batch.lines.sort(key=lambda line: (-line.priority, line.seq))
        return batch

    def put_back(self, lines: Iterable[Event], textures: dict[str, Texture], now: float, *, wakes: bool) -> None:
        """Undo `take`. The burst of the owed lines is long over."""
        for audience, texture in textures.items():
            ambient = self.ambient.setdefault(audience, Ambient())
            texture.count += ambient.texture.count
            ambient.texture = texture
        for line in sorted(lines, key=lambda line: line.seq, reverse=True):
            if not line.is_pending:
                self.add_ambient(line, now, wakes=wakes)
                continue
            key = _queue_key(line)
            queue = self.queues.setdefault(key, Queue(*key, 0.0, 0.0))
            queue.first_arrival = 0.0
            queue.lines.appendleft(line)
            self._owed_count += 1

    def remove(self, seqs: Collection[int]) -> None:
        self.rewrite(lambda line: None if line.seq in seqs else line)

    def rewrite(self, change: Callable[[Event], Event | None]) -> None:
        """Replace each waiting line; None removes it."""
        for key, queue in list(self.queues.items()):
            queue.lines = deque(line for line in map(change, queue.lines) if line)
            if not queue.lines:
                del self.queues[key]
        self._owed_count = sum(len(queue.lines) for queue in self.queues.values())
        for audience, ambient in list(self.ambient.items()):
            changed = (change(ranked.line) for ranked in ambient.best)
            ambient.best = [_Ranked(line.priority, line.seq, line) for line in changed if line]
            heapq.heapify(ambient.best)
            if not ambient.best and not ambient.texture.count:
                del self.ambient[audience]

    def _is_over_guest_backlog(self, line: Event, queue: Queue) -> bool:
        backlog = _GUEST_BACKLOG if line.audience == PUBLIC else _PRIVATE_GUEST_BACKLOG
        return is_guest_chat(line) and (self._owed_count >= backlog or len(queue.lines) >= _BACKLOG_PER_GUEST)

    def _take_owed(self, queues: list[Queue], batch: Batch) -> None:
        """All of the owner's lines, then one from each author in turn."""
        queues = sorted(queues, key=lambda queue: queue.lines[0].seq)
        owners = _in_rounds([queue for queue in queues if queue.is_owners])
        others = _in_rounds([queue for queue in queues if not queue.is_owners])
        for queue in owners + others:
            if not batch.add_if_it_fits(queue.lines[0]):
                return
            queue.lines.popleft()
            self._owed_count -= 1
            if not queue.lines:
                del self.queues[queue.audience, queue.author]

    def _take_ambient(self, readable: Readable, batch: Batch) -> None:
        taken = {audience: self.ambient.pop(audience) for audience in list(self.ambient) if readable(audience)}
        best_first = sorted((ranked for ambient in taken.values() for ranked in ambient.best), reverse=True)
        is_full = False
        for ranked in best_first:
            is_full = is_full or not batch.add_if_it_fits(ranked.line)
            if is_full:
                taken[ranked.line.audience].texture.add(ranked.line)
        batch.textures = {audience: ambient.texture for audience, ambient in taken.items() if ambient.texture.count}


def is_glimpse(event: Event) -> bool:
    """A picture that nobody sent and no tool brought, such as one of a screen that she is watching."""
    return event.type == "perception" and event.author is None and not event.is_addressed


def _queue_key(line: Event) -> tuple[str, str]:
    return line.audience, line.author.key if line.author else ""


def _in_rounds(queues: list[Queue]) -> list[Queue]:
    """Each queue once for each of its lines, taking turns."""
    rounds = zip_longest(*([queue for _ in queue.lines] for queue in queues))
    return [queue for one_round in rounds for queue in one_round if queue]
