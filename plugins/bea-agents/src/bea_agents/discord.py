"""What agents use of Discord. It is declared here, because bea-discord need not be installed."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol, runtime_checkable

import bea


@runtime_checkable
class Discord(Protocol):
    """The members of `bea_discord.DiscordService` that a line needs."""

    @property
    def call(self) -> str | None: ...

    async def join(self, conversation: str, *, private: bool = False) -> None: ...

    async def leave(self) -> None: ...

    async def ask(
        self, conversation: str, question: str, choices: Sequence[str], *, may_answer: Callable[[bea.Author], bool]
    ) -> str: ...

    def progress(self, conversation: str) -> AbstractAsyncContextManager[Callable[[str], None]]: ...
