"""One model in a pool, and what the engine has learnt about it."""

import anyio
import attrs

from bea._contract.plumbing import backoff
from bea._core.models.learnt_limits import LearntLimit, learn_limit
from bea.llm import Model, ModelError, ModelInfo, Usage

_LONGEST_REPLY, _SHORTEST_REPLY = 4096, 256
_REST_SECONDS = {"rate_limit": 20.0, "key": 300.0, "refused": 30.0}
_LONGEST_OUTAGE_REST = 15.0
_LONGEST_REST = 3600.0
_BLIND_SECONDS = 600.0  # not for good, in case that picture was only damaged
_PLAIN_CHAT_SECONDS = 3600.0  # then tools are tried again, in case one odd reply or an old server was the cause


@attrs.frozen
class Limits:
    """What a request to one model may hold."""

    tokens: int
    """The whole context, in the engine's own estimate."""
    reply_tokens: int
    images: bool = False
    plain_chat: bool = False

    @property
    def sees_in_a_turn(self) -> bool:
        """The prompts of a plain chat carry no pictures."""
        return self.images and not self.plain_chat


@attrs.define(eq=False)
class Member:
    """One `provider:model`.

    Attributes:
        info: None until the model is ready.
        error: why its last call failed, if it did.
        replaces: the retired default that it took over from, until the owner has been told.
        has_answered: so it is set up well, and a refusal is about the request.
        plain_chat_until: it was seen to call no tools, and gets plain chat until then.
        has_seen_images: so a refusal of a picture is about that picture.
        blind_until: it refused the first picture that it got, and gets none until then.
        scale: its real tokens for each one estimated.
    """

    spec: str
    model: Model | None = None
    info: ModelInfo | None = None
    preparing: anyio.Lock = attrs.Factory(anyio.Lock)
    error: ModelError | None = None
    rests_until: float = 0.0
    failures: int = 0
    learnt: LearntLimit | None = None
    replaces: str = ""
    has_answered: bool = False
    has_called_tools: bool = False
    plain_chat_until: float = 0.0
    has_seen_images: bool = False
    blind_until: float = 0.0
    scale: float = 1.0

    @property
    def name(self) -> str:
        """For messages. A server with one model needs no model name."""
        return self.spec.removesuffix(":")

    def limits(self, ceiling: int, now: float) -> Limits:
        context = self._context(ceiling, now)
        reply_tokens = context // 8
        if self.learnt and self.learnt.tokens_per_minute:
            # The cap counts against the allowance in full, however short the reply turns out.
            reply_tokens = min(reply_tokens, self.learnt.tokens_per_minute // 16)
        reply_tokens = min(_LONGEST_REPLY, max(_SHORTEST_REPLY, reply_tokens))
        info = self.info or ModelInfo()
        plain_chat = info.plain_chat or now < self.plain_chat_until
        return Limits(int(context / self.scale), reply_tokens, info.images and now >= self.blind_until, plain_chat)

    def fall_back_to_plain_chat(self, now: float) -> None:
        self.plain_chat_until = now + _PLAIN_CHAT_SECONDS

    def note_refused_images(self, now: float) -> None:
        if not self.has_seen_images:
            self.blind_until = now + _BLIND_SECONDS

    def _context(self, ceiling: int, now: float) -> int:
        if self.learnt and now >= self.learnt.expires_at:
            self.learnt = None
        bounds = [ceiling]
        if self.info and self.info.context_tokens:
            bounds.append(self.info.context_tokens)
        if self.learnt:
            bounds.append(self.learnt.tokens)
        return min(bounds)

    def succeeded(self, estimate: int, usage: Usage | None) -> None:
        self.error = None
        self.failures = 0
        self.rests_until = 0.0
        self.has_answered = True
        if usage and usage.input_tokens and estimate > 200:
            ratio = min(3.0, max(0.7, usage.input_tokens / estimate))
            # Quick to grow and slow to shrink: too small a guess costs a failed call.
            self.scale = ratio if ratio > self.scale else 0.8 * self.scale + 0.2 * ratio

    def shrink(self, estimate: int, error: ModelError, ceiling: int, now: float) -> bool:
        """Learn from a refusal. False if a smaller request would not help, or there is none."""
        learnt = learn_limit(error, sent=estimate * self.scale, allowed=self._context(ceiling, now), now=now)
        if learnt:
            self.learnt = learnt
        return learnt is not None

    def rest(self, error: ModelError, now: float) -> None:
        """A first failure may be a blip, so its rest is short, unless the key is at fault."""
        self.error = error
        self.failures += 1
        if error.retry_after is not None:
            seconds = error.retry_after
        elif error.fault == "key" or (self.failures > 1 and error.fault in _REST_SECONDS):
            seconds = _REST_SECONDS[error.fault]
        else:
            seconds = backoff(self.failures, first=0.25, longest=_LONGEST_OUTAGE_REST)
        self.rests_until = now + min(seconds, _LONGEST_REST)
