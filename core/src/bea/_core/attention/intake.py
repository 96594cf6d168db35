"""The way in: each perception is judged, journalled, and only then acknowledged."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import attrs

from bea._contract.clock import Clock
from bea._contract.errors import BeaError
from bea._contract.events import MAX_TEXT_CHARACTERS, Event, Trust
from bea._contract.perception import Perception
from bea._core.attention.confirmations import Confirmations
from bea._core.attention.names import Names
from bea._core.attention.orders import obey, parse_order
from bea._core.attention.priority import Situation, prioritise
from bea._core.attention.threads import Threads
from bea._core.config.store import ConfigStore
from bea._core.guard.guard import Guard
from bea._core.journal import rows
from bea._core.journal.journal import Journal
from bea._core.journal.moderation import Moderation

_RETRACTION_REACH = 20_000  # lines, in that conversation


class Intake:
    def __init__(
        self,
        journal: Journal,
        config: ConfigStore,
        moderation: Moderation,
        guard: Guard,
        clock: Clock,
        reply: Callable[[Event, str], None],
    ) -> None:
        self._journal = journal
        self._config = config
        self._moderation = moderation
        self._guard = guard
        self._clock = clock
        self._reply = reply
        self._diversions: dict[str, Callable[[Perception], Awaitable[bool]]] = {}
        self.threads = Threads()
        self.confirmations = Confirmations()
        config.listen(self._read_names)

    async def perceive(self, *perceptions: Perception, settles: Sequence[int] = ()) -> list[Event]:
        if self._diversions:
            perceptions = tuple([line for line in perceptions if not await self._is_taken(line)])
        events = [self.judge(perception, settles) for perception in perceptions]
        images = {place: each.images for place, each in enumerate(perceptions) if each.images}
        committed = await self._journal.append(*events, images=images)
        for event in committed:
            if event.ignored == "order":
                self._reply(event, await obey(event, self._moderation))
            elif event.ignored == "confirmation":
                self.confirmations.hear(event.conversation, event.text)
        return committed

    @contextmanager
    def diverting(self, conversation: str, take: Callable[[Perception], Awaitable[bool]]) -> Iterator[None]:
        if self.is_diverted(conversation):
            raise BeaError("Something else has taken over that conversation.")
        self._diversions[conversation] = take
        try:
            yield
        finally:
            del self._diversions[conversation]

    def is_diverted(self, conversation: str) -> bool:
        return conversation in self._diversions

    def judge(self, line: Perception, settles: Sequence[int] = ()) -> Event:
        line = self._with_granted_trust(line)
        data: dict[str, Any] = {"kind": line.kind, "trust": int(line.trust)}
        if ignored := self._why_ignored(line):
            data |= {"ignored": ignored, "priority": 0.0}
        else:
            priority = prioritise(line, self._situation(line))
            data |= {"priority": priority.value, "reason": priority.reason, "pending": priority.addressed}
        optional = {"place": line.place, "images": len(line.images), "extra": dict(line.data), "settles": settles}
        return Event(
            "perception",
            self._guard.redact(line.text),
            data=data | {key: value for key, value in optional.items() if value},
            conversation=line.conversation,
            audience=line.audience,
            author=line.author,
            id=line.id,
            ts=line.ts or 0.0,
        )

    async def edit(self, conversation: str, id: str, text: str) -> None:
        if line := await self._journal.reader.find(conversation, id):
            await self._journal.append(rows.amendment(line, "edited", self._guard.redact(text[:MAX_TEXT_CHARACTERS])))

    async def retract(self, conversation: str, id: str | None, author: str | None) -> None:
        if id is not None:
            lines = list(filter(None, [await self._journal.reader.find(conversation, id)]))
        else:
            where = """
                seq IN (SELECT seq FROM events WHERE conversation = ? AND conversation != '' ORDER BY seq DESC LIMIT ?)
                AND +type = 'perception' AND (? IS NULL OR author = ?)
            """
            parameters = [conversation, _RETRACTION_REACH, author, author]
            lines = await self._journal.storage.read(lambda db: rows.select(db, where, parameters))
        await self._journal.append(*(rows.amendment(line, "retracted") for line in lines if not line.is_retracted))

    async def _is_taken(self, line: Perception) -> bool:
        take, line = self._diversions.get(line.conversation), self._with_granted_trust(line)
        if take is None or line.author is None or line.kind not in ("chat", "voice") or self._why_ignored(line):
            return False
        return await take(attrs.evolve(line, text=self._guard.redact(line.text)[:MAX_TEXT_CHARACTERS]))

    def _read_names(self) -> None:
        core = self._config.core
        self._names = Names(core.attention.trigger_words or [core.persona.name])
        self._hot_names = Names(core.attention.hot_names)

    def _with_granted_trust(self, line: Perception) -> Perception:
        granted = self._config.core.trust
        for keys, trust in ((granted.owners, Trust.OWNER), (granted.trusted, Trust.TRUSTED)):
            if line.author and line.author.trust < trust and line.author.key in keys:
                return attrs.evolve(line, author=attrs.evolve(line.author, trust=trust), trust=trust)
        return line

    def _why_ignored(self, line: Perception) -> str:
        if line.imported:
            return "imported"
        if line.author and line.trust is not Trust.OWNER and self._moderation.is_muted(line.author.key):
            return "muted"
        if self.confirmations.is_answer(line):
            return "confirmation"
        return "order" if line.author and line.kind == "chat" and parse_order(line.text, line.trust) else ""

    def _situation(self, line: Perception) -> Situation:
        rules, author, where = self._config.core.attention, line.author, line.conversation
        named = self._names.found_in(line.text)
        situation = Situation(
            named=named,
            follow_up=author is not None and self.threads.is_follow_up(where, author, rules, self._clock.now()),
            hot=self._hot_names.found_in(line.text),
            hears_everything=not rules.enabled,
            bot_had_enough=bool(author and author.bot) and self.threads.bot_replies(where) >= rules.bot_max_turns,
        )
        if author:
            self.threads.heard(where, author, named=named or line.addressed)
        return situation
