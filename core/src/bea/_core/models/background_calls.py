"""Plain text from the background pool: recaps, diaries and the like."""

from collections.abc import Sequence

import attrs

from bea._contract.errors import BeaError
from bea._contract.text import estimate_tokens
from bea._core.guard.guard import Guard
from bea._core.models.member import Limits
from bea._core.models.pools import Pools
from bea._core.text.clean import without_reasoning
from bea.llm import CallDelta, Message, ModelError, Request

_THINKING_ROOM = 2  # reasoning models spend their output cap on thought first
_WRITER = "You are a careful writer."
_CAREFUL = 0.1


class TooLongError(BeaError):
    """The text does not fit the model. Ask for the limit again, and give it in smaller pieces."""


@attrs.frozen
class _Chore:
    instructions: str
    text: str
    max_tokens: int
    history: Sequence[Message]
    reached_someone = False

    def request(self, limits: Limits) -> tuple[Request, int]:
        tokens = estimate_tokens(self.instructions) + estimate_tokens(self.text)
        if tokens + self.max_tokens > limits.tokens:
            raise TooLongError(f"{tokens:,} tokens do not fit the background model's {limits.tokens:,}.")
        room = min(limits.tokens - tokens, max(self.max_tokens * _THINKING_ROOM, limits.reply_tokens))
        if limits.plain_chat and not self.history:
            # The task comes last, or a small model takes the text for a chat, and chats on.
            task = Message("user", f"{self.text}\n\n{self.instructions}")
            return Request(_WRITER, (task,), max_tokens=self.max_tokens, temperature=_CAREFUL), tokens
        messages = [Message("user", self.text)]
        for start in range(len(self.history) - 2, -1, -2):  # whole exchanges, the newest first
            exchange = self.history[start : start + 2]
            if tokens + (more := sum(estimate_tokens(message.text) for message in exchange)) + room > limits.tokens:
                break
            messages[:0], tokens = exchange, tokens + more
        return Request(self.instructions, tuple(messages), max_tokens=room), tokens

    async def on_delta(self, delta: CallDelta) -> None:
        """It has no tools."""


class Chores:
    def __init__(self, pools: Pools, guard: Guard) -> None:
        self._pools = pools
        self._guard = guard

    async def context_tokens(self) -> int:
        return (await self._pools.limits("background")).tokens

    async def complete(
        self, instructions: str, text: str, max_tokens: int, spec: str = "", history: Sequence[tuple[str, str]] = ()
    ) -> str:
        redact, earlier = self._guard.redact, []
        for asked, answered in history:
            earlier += [Message("user", redact(asked)), Message("assistant", redact(answered))]
        chore = _Chore(instructions, redact(text), max_tokens, earlier)
        answer = await self._pools.complete("background", chore, "background", spec=spec)
        if written := without_reasoning(answer.reply.text).strip():
            return written
        raise ModelError("refused", f"{answer.spec} answered with no text.")
