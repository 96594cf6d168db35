"""Filling the inbox from the journal."""

from collections.abc import Mapping

from bea._contract.clock import Clock
from bea._contract.events import PUBLIC, Event, Trust
from bea._core.attention.inbox import Inbox
from bea._core.config.store import ConfigStore
from bea._core.journal import rows
from bea._core.journal.journal import Journal
from bea._core.journal.moderation import Moderation

_UNREAD_AT_START = 200


class InboxFeed:
    """Where a method returns seqs, they are of lines that were owed and have now been let go."""

    def __init__(
        self, inbox: Inbox, journal: Journal, moderation: Moderation, config: ConfigStore, clock: Clock
    ) -> None:
        self._inbox = inbox
        self._journal = journal
        self._moderation = moderation
        self._config = config
        self._clock = clock

    async def reload(self) -> None:
        """Take in all that is owed and the latest of what she has not read, and let go of what was deleted."""
        inbox, reader = self._inbox, self._journal.reader
        frames = await reader.read(types=["frame"], limit=1, newest=True)
        read_to = frames[0].read_to if frames else 0
        unread = await reader.read(after=read_to, types=["perception"], limit=_UNREAD_AT_START, newest=True)
        owed = await self._journal.pending("perception")
        inbox.has_had_private_lines |= await self._journal.storage.read(rows.has_private)
        reloaded = {line.seq for line in (*owed, *unread)}
        inbox.newest_seq = max(inbox.newest_seq, read_to, *reloaded)

        waiting = {line.seq for line in inbox.lines()}
        deleted = waiting - {line.seq for line in await reader.get(waiting)}
        inbox.remove(deleted | reloaded)
        now = self._clock.now()
        inbox.put_back([line for line in owed if line.is_live], {}, now, wakes=False)
        for line in unread:
            if line.is_live and not line.is_pending:
                inbox.add_ambient(line, now, wakes=False)

    def hear(self, line: Event, *, is_in_a_turn: bool) -> list[int]:
        """A perception has been journalled."""
        inbox = self._inbox
        inbox.has_had_private_lines |= line.audience != PUBLIC
        if is_in_a_turn or not line.is_live:
            return []
        inbox.newest_seq = max(inbox.newest_seq, line.seq)
        guests_limited = bool(self._config.core.attention.guest_turns_per_minute)
        has_room = inbox.admit(line, self._clock.now(), guests_limited=guests_limited)
        return [] if has_room else [line.seq]

    def drop_if_muted(self, author: str) -> list[int]:
        if not self._moderation.is_muted(author):
            return []
        theirs = [line for line in self._inbox.lines() if line.author and line.author.key == author]
        dropped = [line.seq for line in theirs if line.trust is not Trust.OWNER]
        self._inbox.remove(set(dropped))
        return dropped

    def amend(self, amendments: Mapping[int, Event]) -> None:
        """Apply edits and deletions, given by the seq of their target."""

        def apply(line: Event) -> Event | None:
            if line.seq in amendments:
                line = rows.amended(line, amendments[line.seq])
            return None if line.is_retracted else line

        self._inbox.rewrite(apply)
