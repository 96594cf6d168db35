"""Whom she has just answered, and where: what follow-ups and the cap on bots go by."""

from collections.abc import Iterable

import attrs

from bea._contract.events import Author
from bea._core.config.core import Attention

_MAX_CONVERSATIONS = 2000


@attrs.define
class _Thread:
    answers_in_a_row: dict[str, int] = attrs.Factory(dict)
    """By author, for those that her last line was to."""
    answered_at: float = 0.0
    interposed: int = 0
    bot_replies: int = 0


class Threads:
    def __init__(self) -> None:
        self._threads: dict[str, _Thread] = {}

    def answered(self, conversation: str, authors: Iterable[Author], now: float) -> None:
        old, authors = self._threads.pop(conversation, None) or _Thread(), list(authors)
        streaks = {author.key: old.answers_in_a_row.get(author.key, 0) + 1 for author in authors if not author.bot}
        to_bots = bool(authors) and all(author.bot for author in authors)
        self._threads[conversation] = _Thread(streaks, now, 0, old.bot_replies + to_bots)
        if len(self._threads) > _MAX_CONVERSATIONS:
            del self._threads[next(iter(self._threads))]

    def is_follow_up(self, conversation: str, author: Author, rules: Attention, now: float) -> bool:
        thread = self._threads.get(conversation)
        return (
            rules.followup_enabled
            and thread is not None
            and thread.answers_in_a_row.get(author.key, rules.followup_max_turns) < rules.followup_max_turns
            and now - thread.answered_at <= rules.followup_window_seconds
            and thread.interposed <= rules.followup_max_interposed
        )

    def bot_replies(self, conversation: str) -> int:
        return thread.bot_replies if (thread := self._threads.get(conversation)) else 0

    def heard(self, conversation: str, author: Author, *, named: bool) -> None:
        if thread := self._threads.get(conversation):
            if not author.bot:
                thread.bot_replies = 0
            if author.key not in thread.answers_in_a_row:
                thread.interposed += 1
            elif named:
                thread.answers_in_a_row[author.key] = 0
