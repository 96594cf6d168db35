"""The lines that she has not read yet, and which of them go into the next frame."""

import heapq
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest

import attrs

from bea._contract.events import PUBLIC, Event, Trust
from bea._core.attention.texture import Texture
from bea._core.attention.tries import is_on_last_try, next_try

_AMBIENT_LINES = 300
_AMBIENT_AUDIENCES = 1000
_BACKLOG = 20_000
_GUEST_BACKLOG = 2000
_PRIVATE_GUEST_BACKLOG = 1500  # so that a flood of DMs leaves room for public lines
_BACKLOG_PER_GUEST = 50
_IMAGES_PER_FRAME = 4

Readable = Callable[[str], bool]


def is_guest_chat(line: Event) -> bool:
    """These have a rate. A donation, a voice or an action's result does not."""
    return line.author is not None and line.kind == "chat" and line.trust is Trust.GUEST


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


@attrs.define
class Ambient:
    """One audience's other lines: the best of them, and the rest as texture."""

    best: list[tuple[float, int, Event]] = attrs.Factory(list)
    texture: Texture = attrs.Factory(Texture)
    top: float = 0.0
    """The highest priority among those that may start a turn."""
    since: float = 0.0
    last_arrival: float = 0.0
    in_call: bool = False


@attrs.frozen
class Batch:
    lines: list[Event]
    textures: dict[str, Texture]


class Inbox:
    def __init__(self) -> None:
        self.queues: dict[tuple[str, str], Queue] = {}
        self.ambient: dict[str, Ambient] = {}
        self.last_arrival = 0.0
        self._owed = 0

    def lines(self) -> Iterator[Event]:
        yield from (line for queue in self.queues.values() for line in queue.lines)
        yield from (line for ambient in self.ambient.values() for *_, line in ambient.best)

    def admit(self, line: Event, now: float, *, guests_limited: bool) -> bool:
        """False if it was owed but the backlog is full, so that it is now only ambient."""
        self.last_arrival = now
        if not line.is_pending:
            self.add_ambient(line, now)
            return True
        key = (line.audience, line.author.key if line.author else "")
        queue = self.queues.get(key) or Queue(*key, now, now)
        backlog = _GUEST_BACKLOG if line.audience == PUBLIC else _PRIVATE_GUEST_BACKLOG
        over_guest_bounds = self._owed >= backlog or len(queue.lines) >= _BACKLOG_PER_GUEST
        if self._owed >= _BACKLOG or (guests_limited and is_guest_chat(line) and over_guest_bounds):
            self.add_ambient(line, now, wakes=False)
            return False
        queue.lines.append(line)
        queue.last_arrival = now
        self.queues[key] = queue
        self._owed += 1
        return True

    def add_ambient(self, line: Event, now: float, *, wakes: bool = True) -> None:
        if (ambient := self.ambient.get(line.audience)) is None:
            if len(self.ambient) >= _AMBIENT_AUDIENCES:
                del self.ambient[next(iter(self.ambient))]
            ambient = self.ambient[line.audience] = Ambient()
        priority = line.priority
        if line.is_pending:  # it was owed, and is no longer
            line = attrs.evolve(line, data={**line.data, "pending": False})
        if wakes and priority > 0:
            ambient.since = ambient.since if ambient.top else now
            ambient.top, ambient.last_arrival = max(ambient.top, priority), now
            ambient.in_call |= line.kind == "voice"
        heapq.heappush(ambient.best, (priority, line.seq, line))
        if len(ambient.best) > _AMBIENT_LINES:
            ambient.texture.add(heapq.heappop(ambient.best)[2])

    def take(self, readable: Readable, tokens: int, cost: Callable[[Event], int], now: float) -> Batch:
        """Fill a frame. Owed lines that do not fit stay; other lines that do not fit fold."""
        lines: list[Event] = []
        images = 0

        def fits(line: Event) -> bool:
            nonlocal tokens, images
            price, pictures = cost(line), line.image_count
            if lines and (price > tokens or images + pictures > _IMAGES_PER_FRAME):
                return False
            tokens, images = tokens - price, images + pictures
            lines.append(line)
            return True

        ready = [queue for queue in self.queues.values() if readable(queue.audience) and queue.rests_until <= now]
        together = [queue for queue in ready if not queue.goes_alone]
        for queue in self._fair_order(together or ready[:1]):
            if not fits(queue.lines[0]):
                break
            self._pop(queue)
        if ready and not together:
            return Batch(lines, {})

        ambients = {key: self.ambient.pop(key) for key in list(self.ambient) if readable(key)}
        full = False
        for *_, line in sorted((entry for ambient in ambients.values() for entry in ambient.best), reverse=True):
            if full := full or not fits(line):
                ambients[line.audience].texture.add(line)
        lines.sort(key=lambda line: (-line.priority, line.seq or float("inf")))
        return Batch(lines, {key: ambient.texture for key, ambient in ambients.items() if ambient.texture.count})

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
            key = (line.audience, line.author.key if line.author else "")
            queue = self.queues.setdefault(key, Queue(*key, 0.0, 0.0))
            queue.first_arrival = 0.0
            queue.lines.appendleft(line)
            self._owed += 1

    def rewrite(self, change: Callable[[Event], Event | None]) -> None:
        """Replace each waiting line; None removes it."""
        for key, queue in list(self.queues.items()):
            queue.lines = deque(filter(None, map(change, queue.lines)))
            if not queue.lines:
                del self.queues[key]
        self._owed = sum(len(queue.lines) for queue in self.queues.values())
        for audience, ambient in list(self.ambient.items()):
            ambient.best = [(rank, seq, new) for rank, seq, line in ambient.best if (new := change(line))]
            heapq.heapify(ambient.best)
            if not (ambient.best or ambient.texture.count):
                del self.ambient[audience]

    def _fair_order(self, ready: list[Queue]) -> Iterator[Queue]:
        """A queue once for each of its lines: all of the owner's, then one from each author in turn."""
        queues = sorted(ready, key=lambda queue: queue.lines[0].seq)
        turns = [[queue] * len(queue.lines) for queue in queues]
        owners = [queue.lines[0].trust is Trust.OWNER for queue in queues]
        for wanted in (True, False):
            for round_ in zip_longest(*(turn for turn, owner in zip(turns, owners, strict=True) if owner is wanted)):
                yield from filter(None, round_)

    def _pop(self, queue: Queue) -> None:
        queue.lines.popleft()
        self._owed -= 1
        if not queue.lines:
            del self.queues[queue.audience, queue.author]
