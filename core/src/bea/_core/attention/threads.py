"""Whom she has just answered, and where: what follow-ups and the cap on bots go by."""

from collections.abc import Sequence

import attrs

from bea._contract.clock import Clock
from bea._contract.events import Author, Event
from bea._core.config.core import AttentionSettings

_MAX_CONVERSATIONS = 2000


@attrs.define
class _Thread:
    """One conversation, since her last line there.

    Attributes:
        answers_in_a_row: by author, for the people that her last line was to.
        interposed: how many lines others have written since.
        bot_replies: how often she has answered only bots, with no person in between.
    """

    answers_in_a_row: dict[str, int] = attrs.Factory(dict)
    answered_at: float = 0.0
    interposed: int = 0
    bot_replies: int = 0


class Threads:
    """Remembers the latest conversations, in memory only."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._threads: dict[str, _Thread] = {}

    def note_answer(self, conversation: str, lines_read: Sequence[Event]) -> None:
        """She has answered there. It was to those who addressed her, or if nobody did, to any bots."""
        addressed = [line for line in lines_read if line.is_addressed]
        from_bots = [line for line in lines_read if line.author and line.author.bot]
        authors = [line.author for line in addressed or from_bots if line.author]
        people = [author for author in authors if not author.bot]

        old = self._threads.pop(conversation, None) or _Thread()
        thread = _Thread(answered_at=self._clock.now(), bot_replies=old.bot_replies)
        for person in people:
            thread.answers_in_a_row[person.key] = old.answers_in_a_row.get(person.key, 0) + 1
        if authors and not people:
            thread.bot_replies += 1
        self._threads[conversation] = thread
        if len(self._threads) > _MAX_CONVERSATIONS:
            oldest = next(iter(self._threads))
            del self._threads[oldest]

    def note_line(self, conversation: str, author: Author, *, named: bool) -> None:
        thread = self._threads.get(conversation)
        if thread is None:
            return
        if not author.bot:
            thread.bot_replies = 0
        if author.key not in thread.answers_in_a_row:
            thread.interposed += 1
        elif named:
            thread.answers_in_a_row[author.key] = 0

    def is_follow_up(self, conversation: str, author: Author, rules: AttentionSettings) -> bool:
        """Whether a line of theirs goes on with an exchange, so that it need not name her."""
        thread = self._threads.get(conversation)
        if not rules.followup_enabled or thread is None or author.key not in thread.answers_in_a_row:
            return False
        return (
            thread.answers_in_a_row[author.key] < rules.followup_max_turns
            and self._clock.now() - thread.answered_at <= rules.followup_window_seconds
            and thread.interposed <= rules.followup_max_interposed
        )

    def bot_replies(self, conversation: str) -> int:
        thread = self._threads.get(conversation)
        return thread.bot_replies if thread else 0
