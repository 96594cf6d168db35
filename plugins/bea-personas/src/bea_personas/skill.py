"""The `personas` skill."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

import bea
from bea_personas import commands
from bea_personas.adoption import LORE_CHANGED, MIGRATIONS, adopt, load_lorebook, user_name
from bea_personas.containers import MAX_FILE_BYTES
from bea_personas.lorebook import Lorebook
from bea_personas.macros import Macros

if TYPE_CHECKING:
    from bea_web import Panel, Request, Route

_HEADING = "[LORE] About you and your world."
_PRESSING_LINES = 10


class Personas:
    """She can take on a character card, and its lore comes to her when it is mentioned."""

    starts_on = True
    sandbox_safe = True
    migrations = MIGRATIONS
    commands = (commands.import_, commands.lore)

    def __init__(self, host: bea.Host) -> None:
        self._host = host
        self._lorebook = Lorebook()

    @bea.hookimpl
    @asynccontextmanager
    async def lifecycle(self) -> AsyncIterator[None]:
        self._lorebook = await load_lorebook(self._host)
        yield

    @bea.hookimpl
    async def observe(self, event: bea.Event) -> None:
        if event.type == LORE_CHANGED:
            self._lorebook = await load_lorebook(self._host)

    @bea.hookimpl
    async def briefing(self, turn: bea.Turn) -> str | None:
        host = self._host
        book = self._lorebook
        if not book.entries:
            return None
        recent = await host.journal.read(types=["perception", "speech", "message"], limit=book.depth, newest=True)
        lines = [*turn.causes[:_PRESSING_LINES], *(line for line in recent if turn.may_read(line.audience))]
        macros = Macros(host.config.persona.name, user_name(host), host.clock.local())
        room = turn.briefing_tokens - bea.estimate_tokens(_HEADING) - 1
        text = "\n".join(line.text for line in lines)
        lore = await anyio.to_thread.run_sync(book.lore_for, text, room, macros.expand)
        return "\n".join([_HEADING, *lore]) if lore else None

    @bea.hookimpl(optionalhook=True)
    def web_routes(self) -> list["Route"]:
        from bea_web import Route

        return [
            Route("/personas/card", self._upload, method="POST", max_bytes=MAX_FILE_BYTES),
            Route("/personas/panel.js", Path(__file__).with_name("panel.js")),
        ]

    @bea.hookimpl(optionalhook=True)
    def web_panels(self) -> list["Panel"]:
        from bea_web import Panel

        return [Panel("Character card", "/personas/panel.js")]

    async def _upload(self, request: "Request") -> list[str]:
        return await adopt(self._host, request.body, request.query.get("pronouns", ""))
