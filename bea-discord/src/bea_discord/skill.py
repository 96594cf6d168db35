"""The `discord` skill. hikari is slow to import, so this module leaves it until the skill starts."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

import anyio

import bea
from bea_discord import cli
from bea_discord.access import MIGRATIONS, Access
from bea_discord.hooks import DiscordService, Hooks
from bea_discord.settings import DiscordSettings

if TYPE_CHECKING:
    from bea_discord.session import Session

_PAGE_CHARACTERS = 1600  # which leaves room for a heading, the askers and the answer
_MAX_PAGES = 10


class Discord:
    """She lives in Discord: channels, threads, DMs and calls."""

    Settings = DiscordSettings
    migrations = MIGRATIONS
    hookspecs = Hooks
    commands = (cli.discord,)
    setup = bea.Setup(("full",), asks=("token", "admin_id"))

    def __init__(self, settings: DiscordSettings, host: bea.Host) -> None:
        host.keep_secret(settings.bare_token)
        self._settings = settings
        self._host = host
        self._access = Access(settings, host)
        self._has_voice = find_spec("bea_voice") is not None
        self._session: Session | None = None

    @staticmethod
    async def doctor(host: bea.Host) -> list[bea.Finding]:
        checks = await anyio.to_thread.run_sync(import_module, "bea_discord.checks")
        findings: list[bea.Finding] = await checks.examine(host.settings)
        return findings

    @bea.hookimpl
    @asynccontextmanager
    async def lifecycle(self) -> AsyncIterator[None]:
        await anyio.to_thread.run_sync(import_module, "bea_discord.session")
        from bea_discord.connection import open_rest
        from bea_discord.places import Places
        from bea_discord.text.delivery import Delivery

        await self._access.load()
        async with open_rest(self._settings) as self._rest:
            self._places = Places(self._rest)
            self._delivery = Delivery(self._rest, self._host, self._access, self._places)
            yield

    @bea.hookimpl
    async def perceive(self) -> None:
        await self._host.stay_connected("Discord", self._run_session)

    @bea.hookimpl
    def outlets(self) -> list[bea.Outlet]:
        return [self._delivery.outlet()]

    @bea.hookimpl
    def tools(self) -> list[bea.Tool]:
        return self._session.tools.all(with_calls=self._has_voice) if self._session else []

    @bea.hookimpl
    def prompt_rules(self, compact: bool) -> str | None:
        return None if compact else "Discord shows Markdown, and a server's own emoji written as :name:."

    @bea.hookimpl
    def briefing(self, turn: bea.Turn) -> str | None:
        if self._session is None:
            return None
        return self._session.briefing(turn) or None

    @bea.hookimpl
    def observe(self, event: bea.Event) -> None:
        if event.type == "skill" and self._session:
            self._session.commands.skills_changed.ring()

    @bea.hookimpl
    async def approve(self, approval: bea.Approval) -> bool | None:
        if not (self._session and (dm := self._delivery.owners_dm)):
            return None
        session, pages = self._session, _pages_of(approval.question)
        if len(pages) > _MAX_PAGES:  # nobody should allow what they cannot read whole
            self._host.notify("A request for your approval was too long to show on Discord.")
            return None
        askers = f"Asked for by {', '.join(approval.asked_by[:3])}." * bool(approval.asked_by)
        try:
            for page in pages[:-1]:
                await self._delivery.write(dm, page)
            # Not through the guard: the owner must see exactly what would be done.
            return await session.buttons.ask(dm, pages[-1] + askers, ["Allow", "Deny"], _is_owner) == "Allow"
        except (bea.BeaError, bea.DeliveryError):
            return None

    @bea.hookimpl
    def discord_service(self) -> DiscordService | None:
        return self._session

    async def _run_session(self, connected: Callable[[], None]) -> None:
        from bea_discord.connection import open_gateway
        from bea_discord.session import Session

        def came_up() -> None:
            self._session = session
            connected()

        async with open_gateway(self._settings) as bot, anyio.create_task_group() as tasks:
            session = Session(bot, self._rest, self._host, self._access, self._places, self._delivery, tasks)
            try:
                await session.run(came_up)
            finally:
                self._session = None
            tasks.cancel_scope.cancel()


def _pages_of(question: str) -> list[str]:
    text = question.replace("`", "`\u200b")  # so that it cannot close the block and style itself
    parts = [text[start : start + _PAGE_CHARACTERS] for start in range(0, len(text) or 1, _PAGE_CHARACTERS)]
    return [
        f"She asks to run{f' (part {number} of {len(parts)})' * (len(parts) > 1)}:\n```\n{part}\n```"
        for number, part in enumerate(parts, 1)
    ]


def _is_owner(author: bea.Author) -> bool:
    return author.trust is bea.Trust.OWNER
