"""Keeping under each outlet's rates."""

from collections import deque

from bea._contract.clock import Clock
from bea._contract.outlet import Outlet, Rate

_PRUNE_ABOVE = 1000


class Pacer:
    """Remembers when the latest messages went out, for each rate and the channel or platform that it counts."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._sent: dict[tuple[str, Rate], deque[float]] = {}

    async def wait(self, outlet: Outlet, conversation: str) -> None:
        """Return when one more message is allowed, and count it."""
        channel = conversation.partition("/")[0]
        rates = [rate for rate in outlet.rates if conversation.startswith(rate.prefix)]
        while True:
            now = self._clock.now()
            self._forget_old(now)
            sent = {rate: self._times(channel if rate.per_conversation else outlet.platform, rate) for rate in rates}
            used_up = [times[0] + rate.seconds for rate, times in sent.items() if len(times) == rate.count]
            free_at = max(used_up, default=now)
            if free_at <= now:
                for times in sent.values():
                    times.append(now)
                return
            await self._clock.sleep(free_at - now)

    def _times(self, place: str, rate: Rate) -> deque[float]:
        return self._sent.setdefault((place, rate), deque(maxlen=rate.count))

    def _forget_old(self, now: float) -> None:
        if len(self._sent) > _PRUNE_ABOVE:
            for (place, rate), times in list(self._sent.items()):
                if not times or times[-1] + rate.seconds <= now:
                    del self._sent[place, rate]
