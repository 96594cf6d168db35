"""Keeping a skill's connection to an outside service up."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, NoReturn

from bea._contract.errors import ConfigError, explain, root_cause

if TYPE_CHECKING:
    from bea._core.host.host import Host

Session = Callable[[Callable[[], None]], Awaitable[None]]

_LONGEST_WAIT_SECONDS = 60.0
_HEALTHY_SECONDS = 30.0
_TELL_OWNER_SECONDS = 300.0


class Link:
    """A dropped socket is routine: it is logged once, and reaches the owner only if it lasts."""

    def __init__(self, host: "Host", service: str, show: Callable[[], None]) -> None:
        self._host = host
        self._service = service
        self._show = show
        self._down_since: float | None = None
        self._up_since: float | None = None
        self.state = f"Connecting to {service}."

    async def keep_up(self, session: Session) -> NoReturn:
        clock, wait = self._host.clock, 0.0
        self._show()
        while True:
            self._up_since, asked = None, 0.0
            try:
                await session(self._came_up)
            except Exception as group:
                if isinstance(error := root_cause(group), ConfigError):
                    raise error from None
                self._went_down(error)
                asked = getattr(error, "retry_after", None) or 0.0
            was_healthy = self._up_since is not None and clock.now() - self._up_since >= _HEALTHY_SECONDS
            wait = 0.0 if was_healthy else min(max(1.0, wait * 2), _LONGEST_WAIT_SECONDS)
            await clock.sleep(max(wait, min(asked, 3600.0)))

    def _came_up(self) -> None:
        if self._up_since is None:
            if self._down_since is not None:
                self._host.log.info("%s is back.", self._service)
            self._down_since, self._up_since = None, self._host.clock.now()
            self.state = f"Connected to {self._service}."
            self._show()

    def _went_down(self, error: BaseException) -> None:
        now = self._host.clock.now()
        self.state = self._host.redact(f"Trying {self._service} again. {explain(error)}")
        self._show()
        if self._down_since is None:
            self._down_since = now
            self._host.log.warning(self.state)
            self._host.log.debug("In detail:", exc_info=error)
        elif now - self._down_since >= _TELL_OWNER_SECONDS:
            self._host.notify(self.state, key=f"link {self._service}")
