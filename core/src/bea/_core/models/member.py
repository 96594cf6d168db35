"""One model in a pool, and what the engine has learnt about it."""

import math

import anyio
import attrs

from bea.llm import Model, ModelError, ModelInfo, Usage

_SMALLEST_CONTEXT = 1500
_REST_SECONDS = {"rate_limit": 20.0, "key": 300.0, "refused": 30.0}
_LONGEST_OUTAGE_REST = 15.0


@attrs.frozen
class Limits:
    """What a request to one model may hold."""

    tokens: int
    """The whole context, in the engine's own estimate."""
    reply_tokens: int
    images: bool = False


@attrs.define(eq=False)
class Member:
    spec: str
    model: Model | None = None
    info: ModelInfo | None = None
    preparing: anyio.Lock = attrs.Factory(anyio.Lock)
    error: ModelError | None = None
    rests_until: float = 0.0
    failures: int = 0
    learnt_context: float = math.inf
    scale: float = 1.0
    """Its real tokens for each one estimated."""

    @property
    def name(self) -> str:
        """For messages. A server with one model needs no model name."""
        return self.spec.removesuffix(":")

    def limits(self, ceiling: int) -> Limits:
        info = self.info or ModelInfo()
        context = int(min(ceiling, info.context_tokens or math.inf, self.learnt_context))
        return Limits(int(context / self.scale), min(4096, max(256, context // 8)), info.images)

    def succeeded(self, estimate: int, usage: Usage | None) -> None:
        self.error, self.failures, self.rests_until = None, 0, 0.0
        if usage and usage.input_tokens and estimate > 200:
            ratio = min(3.0, max(0.7, usage.input_tokens / estimate))
            # Quick to grow and slow to shrink: too small a guess costs a failed call.
            self.scale = ratio if ratio > self.scale else 0.8 * self.scale + 0.2 * ratio

    def shrink(self, estimate: int, error: ModelError) -> bool:
        """Learn from an overflow. False if the request cannot get smaller."""
        named = error.context_tokens or math.inf
        sent = estimate * self.scale
        if named < self.learnt_context and named < sent:
            self.learnt_context = max(named, _SMALLEST_CONTEXT)
        elif sent * 0.6 >= _SMALLEST_CONTEXT:
            self.learnt_context = sent * 0.6
        elif self.learnt_context > _SMALLEST_CONTEXT:
            self.learnt_context = _SMALLEST_CONTEXT
        else:
            return False
        return True

    def rest(self, error: ModelError, now: float) -> None:
        self.error, self.failures = error, self.failures + 1
        backoff = min(0.25 * 2 ** min(self.failures, 10), _LONGEST_OUTAGE_REST)
        usual = _REST_SECONDS.get(error.fault, backoff) if self.failures > 1 or error.fault == "key" else backoff
        self.rests_until = now + min(usual if error.retry_after is None else error.retry_after, 3600.0)
