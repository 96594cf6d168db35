"""One message that follows long work."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

import anyio

import bea
from bea_discord.text.delivery import Delivery

_EDIT_SECONDS = 1.5
_LAST_EDIT_SECONDS = 3.0


class Progress:
    """This keeps one message showing the newest text that it was given, and edits it no faster than Discord allows."""

    def __init__(self, delivery: Delivery, host: bea.Host, conversation: str) -> None:
        self._delivery = delivery
        self._host = host
        self._conversation = conversation
        self._message: int | None = None
        self._wanted = ""
        self._shown = ""
        self._changed = bea.Signal()
        self._done = anyio.Event()
        self._refused = False

    @contextlib.asynccontextmanager
    async def showing(self) -> AsyncIterator[Callable[[str], None]]:
        editor = asyncio.create_task(self._follow())  # a task group would wrap the caller's own errors
        try:
            yield self._show
        finally:
            self._done.set()
            self._changed.ring()
            with anyio.CancelScope(shield=True), contextlib.suppress(TimeoutError):
                await asyncio.wait_for(editor, _LAST_EDIT_SECONDS)

    def _show(self, text: str) -> None:
        self._wanted = text.strip() or self._wanted
        self._changed.ring()

    async def _follow(self) -> None:
        while not self._done.is_set():
            if self._wanted == self._shown:
                await self._changed.wait()
            else:
                await self._update()
                with self._host.clock.move_on_after(_EDIT_SECONDS):
                    await self._done.wait()
        await self._update()

    async def _update(self) -> None:
        text = self._wanted
        if text == self._shown or self._refused:
            return
        if await self._host.objection(self._host.redact(text)):
            self._shown = text  # skipped; the next text may pass
            return
        try:
            if self._message is None:
                self._message = await self._delivery.write(self._conversation, text)
            else:
                await self._delivery.rewrite(self._conversation, self._message, text)
            self._shown = text
        except bea.DeliveryError as error:
            self._refused = error.final
            self._host.log.warning("Could not show progress on Discord: %s", error)
