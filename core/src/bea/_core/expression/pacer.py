"""Keeping under each outlet's rates."""

from collections import deque

from bea._contract.clock import Clock
from bea._contract.outlet import Outlet, Rate

_PRUNE_ABOVE = 1000


class Pacer:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._sent: dict[tuple[str, Rate], deque[float]] = {}

    async def wait(self, outlet: Outlet, conversation: str) -> None:
        """Return when one more message is allowed, and count it."""
        channel = conversation.partition("/")[0]
        rates = [rate for rate in outlet.rates if conversation.startswith(rate.prefix)]
        while True:
            now = self._clock.now()
            if len(self._sent) > _PRUNE_ABOVE:
                self._sent = {k: times for k, times in self._sent.items() if times and times[-1] + k[1].seconds > now}
            keys = [(channel if rate.per_conversation else outlet.platform, rate) for rate in rates]
            windows = [(self._sent.setdefault(key, deque(maxlen=key[1].count)), key[1]) for key in keys]
            free = max((times[0] + rate.seconds for times, rate in windows if len(times) == rate.count), default=now)
            if free <= now:
                for times, _ in windows:
                    times.append(now)
                return
            await self._clock.sleep(free - now)
