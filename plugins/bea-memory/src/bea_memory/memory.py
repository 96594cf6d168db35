"""The `memory` skill: recall, the search tool and the diary."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from functools import partial
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

import anyio

import bea
from bea_memory import checks, wording
from bea_memory.base import MemorySkill
from bea_memory.commands import memory
from bea_memory.hookspecs import MemoryHooks
from bea_memory.index.search import Search
from bea_memory.index.words import fold, keywords
from bea_memory.people import cards
from bea_memory.records import Recollection
from bea_memory.settings import MemorySettings
from bea_memory.store.lines import account_of
from bea_memory.writing.diary import diary_scribe, keep_diary

if TYPE_CHECKING:
    from bea_memory.index.keeper import Keeper

_SPEAKERS_RECALLED = 3
_MAX_TEXTS = 64


class Memory(MemorySkill):
    """Lets her recall what was said, search for it, and keep a diary."""

    Settings = MemorySettings
    hookspecs = MemoryHooks
    commands = (memory,)
    setup = bea.Setup(("solo", "local", "stream", "full"), prepare=checks.check_memory)
    doctor = staticmethod(checks.check_memory)

    _keeper: "Keeper"

    def __init__(self, settings: MemorySettings, host: bea.Host) -> None:
        self._settings = settings
        self._host = host

    @bea.hookimpl
    @asynccontextmanager
    async def lifecycle(self) -> AsyncIterator[None]:
        module = await bea.import_in_thread("bea_memory.index.keeper")  # numpy is slow
        self._keeper = module.Keeper(self._host, self._settings)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._keeper.run)
            if self._settings.diary:
                tasks.start_soon(keep_diary, self._host, self._settings)
            yield
            tasks.cancel_scope.cancel()

    @bea.hookimpl
    def tools(self) -> list[bea.Tool]:
        return [bea.tool(self.search_memory, private=True)]

    @bea.hookimpl
    def prompt_rules(self, compact: bool) -> str | None:
        if compact:
            return None
        return "Use the memories in your briefing only if they help. Try search_memory before you say that you forgot."

    @bea.hookimpl
    async def briefing(self, turn: bea.Turn) -> str | None:
        most = self._settings.recall_items
        cued = partial(Search, k=most * 3, readable=turn.readable, window_start=turn.window_start, unasked=True)
        searches = [cued(text=text, asker=account) for account, text in self._cues(turn)]
        if not (most and searches):
            return None
        await self._keeper.warmed_up(turn.window_start)
        results = [[each for each in await self._keeper.index.search(search) if each.fits] for search in searches]
        present = {(account_of(line), fold(line.text)) for line in turn.causes}
        distinct: dict[tuple[str, str], Recollection] = {}
        for item in filter(None, chain(*zip_longest(*results))):  # each speaker's best, in turn
            key = (item.account, fold(item.text))
            if key not in present:
                distinct.setdefault(key, item)
        found = list(distinct.values())[:most]
        return wording.show_recollections(found, self._host.clock, turn.briefing_tokens) or None

    async def search_memory(
        self, turn: bea.Turn, words: str = "", person: str = "", since: str = "", until: str = ""
    ) -> str:
        """Search what people told you on earlier days. Dates are like 2026-03-01."""
        index = self._keeper.index
        name = person.strip().removeprefix("@")
        await index.follower.step()
        people = await self._host.storage.read(lambda db: cards.named(db, person, turn.readable)) if name else []
        accounts = tuple(key for each in people for key in each.keys)  # none while social_memory is off
        first = self._midnight(since)
        last = self._midnight(until, days_later=1)
        found = await index.search(
            Search(text=words, readable=turn.readable, accounts=accounts, name=name, since=first, until=last)
        )
        shown = wording.show_recollections(found, self._host.clock, max(400, turn.briefing_tokens))
        return shown or "Nothing like that comes back to you."

    @bea.hookimpl
    async def search_memories(self, query: str, k: int) -> list[Recollection]:
        await self._keeper.index.follower.step()
        return await self._keeper.index.search(Search(text=query, k=k))

    @bea.hookimpl
    async def embed_texts(self, texts: Sequence[str]) -> list[list[float]] | None:
        embedder = self._keeper.index.embedder
        if not embedder.ready:
            self._keeper.want_model()
        elif len(texts) > _MAX_TEXTS:  # raising would restart this skill for the caller's fault
            self._host.log.warning("embed_texts takes %d texts at a time, not %d.", _MAX_TEXTS, len(texts))
        else:
            vectors = await anyio.to_thread.run_sync(embedder.embed, [text[:200] for text in texts])
            return list(vectors.tolist())
        return None

    @bea.hookimpl
    async def index_now(self) -> None:
        await self._keeper.catch_up()

    @bea.hookimpl
    async def write_diary_now(self) -> None:
        scribe = diary_scribe(self._host)
        await scribe.close(float("inf"), voices=1)
        await scribe.write_all()

    def _cues(self, turn: bea.Turn) -> list[tuple[str, str]]:
        """What each of the most pressing speakers said, less her name. One query for all would blur them."""
        config = self._host.config
        names = "|".join(map(re.escape, [config.persona.name, *config.attention.trigger_words]))
        said: dict[str, list[str]] = {}
        for line in turn.causes[:20]:
            text = re.sub(rf"@?\b(?:{names})\b[,:]?", "", line.text[:1000], flags=re.IGNORECASE).strip()
            if line.kind != "idle" and keywords(text):
                said.setdefault(account_of(line), []).append(text)
        return [(account, " ".join(texts[:3])) for account, texts in said.items()][:_SPEAKERS_RECALLED]

    def _midnight(self, day: str, days_later: int = 0) -> float | None:
        if not day.strip():
            return None
        try:
            midnight = datetime.fromisoformat(day.strip()[:10]) + timedelta(days_later)
            return midnight.replace(tzinfo=self._host.clock.zone).timestamp()
        except (ValueError, OverflowError, OSError):
            raise bea.ToolError("Write a day as 2026-03-01.") from None
