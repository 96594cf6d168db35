"""A limit on the size of requests, learnt from a provider's refusals."""

import attrs

from bea.llm import ModelError

_SMALLEST_REQUEST = 1500
_LIFETIME_SECONDS = 3600.0  # plans are upgraded and servers restarted; finding out costs one refused request
_SHRINK_FACTOR = 0.6
# A request that took the whole allowance would leave nothing for the step after it.
_SHARE_OF_ALLOWANCE = 0.75


@attrs.frozen
class LearntLimit:
    """How large a request may be, and why."""

    tokens: int
    """Input and reply together, as the provider counts them."""
    expires_at: float
    tokens_per_minute: int | None = None
    """The allowance, if the limit comes from a rate and not from the model's context."""

    def explain(self, model: str) -> str:
        kept = f"Each request is kept to {self.tokens:,} tokens, and a larger one is tried after an hour."
        if self.tokens_per_minute:
            cure = "For longer memory and fewer waits, raise the plan or add a model to models.mind."
            return f"{model} allows {self.tokens_per_minute:,} tokens a minute. {kept} {cure}"
        return f"{model} refused a request as too long. {kept} For longer memory, give it a larger context."


def learn_limit(error: ModelError, *, sent: float, allowed: int, now: float) -> LearntLimit | None:
    """A limit below the one that `allowed` the refused request. None if the error gives no reason or room for one."""
    allowance = error.tokens_per_minute
    named = int(allowance * _SHARE_OF_ALLOWANCE) if allowance else error.context_tokens
    if named and named < allowed:
        tokens = named
    elif error.fault == "overflow":  # it named no size, or her count of the tokens was too low
        tokens = int(min(sent, allowed) * _SHRINK_FACTOR)
    else:
        return None
    tokens = max(tokens, _SMALLEST_REQUEST)
    return LearntLimit(tokens, now + _LIFETIME_SECONDS, allowance) if tokens < allowed else None
