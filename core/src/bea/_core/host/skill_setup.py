"""What a skill declares for `bea setup`."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

from attrs import frozen

ProfileName = Literal["solo", "local", "stream", "full"]
"""The kinds of use that `bea setup` offers."""


@frozen
class Setup:
    """A skill's part in `bea setup`, as its class attribute `setup`.

    Attributes:
        profiles: those that switch it on.
        asks: its settings to ask for. If all are left empty, the skill stays off.
        prepare: given the skill's host, it fetches what it would otherwise download on first use.
        rehearse: given the host of a running Bea, it plays its part in the stream's rehearsal and says what happened.
    """

    profiles: tuple[ProfileName, ...]
    asks: tuple[str, ...] = ()
    prepare: Callable[[Any], Awaitable[object]] | None = None
    rehearse: Callable[[Any], Awaitable[str]] | None = None
