"""The `review` skill."""

import math
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import TYPE_CHECKING

import anyio

import bea
from bea_review import link, queue
from bea_review.commands import review
from bea_review.judge import Judge
from bea_review.settings import ReviewSettings
from bea_review.waiting import Waits

if TYPE_CHECKING:
    from bea_web import Panel, Route

_SHOWN_IN_THE_PAGE = ("held", "amendment", "pause", "mute", "forgotten", queue.DECIDED, queue.KEPT, link.LINK_CHANGED)


class Review:
    """Her public lines wait in a queue, where you can pass, edit or drop them."""

    Settings = ReviewSettings
    commands = (review,)
    _waits: Waits

    def __init__(self, settings: ReviewSettings, host: bea.Host) -> None:
        self._settings = settings
        self._host = host
        self._page_changed = bea.Signal()
        self._key = ""

    @bea.hookimpl
    @asynccontextmanager
    async def lifecycle(self) -> AsyncIterator[None]:
        self._key = await link.load_key(self._host)
        async with AsyncExitStack() as stack:
            judge = await _open_judge(self._settings, self._host, stack)
            self._waits = Waits(self._settings, self._host, judge, await self._host.journal.latest_seq())
            yield

    @bea.hookimpl
    def review_wait(self, conversation: str) -> float | None:
        waits = {"delay": self._settings.delay_seconds, "manual": math.inf, "off": None}
        return waits[self._settings.mode_in(conversation)]

    @bea.hookimpl
    async def review_line(self, line: bea.Event) -> str | None:
        return await self._waits.outcome_of(line)

    @bea.hookimpl
    async def observe(self, event: bea.Event) -> None:
        if event.type == link.LINK_CHANGED:
            self._key = await link.load_key(self._host)
        if event.type in (queue.DECIDED, queue.KEPT):
            self._waits.changed.ring()
        if event.type in _SHOWN_IN_THE_PAGE:
            self._page_changed.ring()

    @bea.hookimpl(optionalhook=True)
    def web_routes(self) -> list["Route"]:
        from bea_review.web import routes

        return routes(self._host, self._page_changed, lambda: self._key)

    @bea.hookimpl(optionalhook=True)
    def web_panels(self) -> list["Panel"]:
        from bea_web import Panel

        return [Panel("Review", "/review/page/queue.js", lead="Her public lines wait here before they air.")]

    @staticmethod
    async def doctor(host: bea.Host) -> list[bea.Finding]:
        settings = host.settings
        if not (settings.rules.strip() or settings.moderation_key):
            return [bea.Finding(f"The mode is {settings.mode}, with no judge.")]
        async with AsyncExitStack() as stack:
            judge = await _open_judge(settings, host, stack)
            try:
                doubt = await judge.check("Good morning, everyone!")
            except bea.BeaError as error:
                return [bea.Finding(f"The judge is down, so each public line would wait for you. {error}", "fault")]
        if doubt:
            return [bea.Finding(f"The judge stops even a greeting. {doubt} Choose a larger judge_model.", "warning")]
        return [bea.Finding(f"The mode is {settings.mode}, and the judge answers.")]


async def _open_judge(settings: ReviewSettings, host: bea.Host, stack: AsyncExitStack) -> Judge:
    moderation = None
    if settings.moderation_key:
        module = await bea.import_in_thread("bea_review.moderation")
        moderation = await anyio.to_thread.run_sync(module.Moderation, settings)
        await stack.enter_async_context(aclosing(moderation))
    return Judge(settings, host, moderation)
