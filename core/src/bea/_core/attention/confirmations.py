"""A trusted person's yes or no, typed in their own conversation. No model reads the question or the answer."""

import re
import secrets
from collections.abc import Callable

import anyio
import attrs

from bea._contract.events import Trust
from bea._contract.perception import Perception

_ANSWER = re.compile(r"\s*(?:/|!bea\s+)?(yes|no)\s+(\d{4})\s*", re.IGNORECASE)


@attrs.define
class _Question:
    answered: anyio.Event = attrs.Factory(anyio.Event)
    is_yes: bool = False


class Confirmations:
    """An answer carries the question's code. The model never sees it, so it cannot ask for one under other words."""

    def __init__(self) -> None:
        self._open: dict[tuple[str, str], _Question] = {}

    async def ask(self, conversation: str, show: Callable[[str], None]) -> bool:
        """`show` gets the code. The caller bounds the wait."""
        code = f"{secrets.randbelow(10_000):04}"
        while (conversation, code) in self._open:
            code = f"{secrets.randbelow(10_000):04}"
        question = self._open[conversation, code] = _Question()
        try:
            show(code)
            await question.answered.wait()
            return question.is_yes
        finally:
            del self._open[conversation, code]

    def is_answer(self, line: Perception) -> bool:
        match = _ANSWER.fullmatch(line.text)
        may_answer = line.author is not None and line.trust > Trust.GUEST
        return match is not None and may_answer and (line.conversation, match[2]) in self._open

    def hear(self, conversation: str, text: str) -> None:
        """Of a line that `is_answer`. The first answer stands."""
        match = _ANSWER.fullmatch(text)
        question = self._open.get((conversation, match[2])) if match else None
        if match and question and not question.answered.is_set():
            question.is_yes = match[1].lower() == "yes"
            question.answered.set()
