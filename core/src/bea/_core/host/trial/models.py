"""Lending the real Bea's models to a sandbox."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

import attrs

from bea._contract.events import Event
from bea._core.models.budget import Budget
from bea._core.models.prices import Cost
from bea.llm import Model, ModelError, ModelInfo, OnDelta, OnText, Provider, Reply, Request, ToolCall, Usage

_FREE = Usage(usd=0.0)


class Loan:
    """What a sandbox's borrowed models have in common.

    Attributes:
        given: while it is set, these calls are the answer and no model is asked.
        responded: whether the latest real call got a response, however poor. If not, the model is down.
    """

    def __init__(self, providers: Sequence[Provider], budget: Budget) -> None:
        self.providers = [attrs.evolve(provider, open=partial(self._open, provider)) for provider in providers]
        self.budget = budget
        self.given: tuple[ToolCall, ...] | None = None
        self.responded = False

    def charge(self, cost: Event) -> None:
        """Count one of the sandbox's calls toward the real budget."""
        usage = Usage(**{name: cost.data[name] for name in attrs.fields_dict(Usage) if name in cost.data})
        price = Cost(cost.data["usd"], cost.data["assumed"])
        if usage.input_tokens or usage.output_tokens or price.usd:
            self.budget.count("sandbox", cost.model, usage, price, estimated=cost.data["estimated"])

    def _open(self, provider: Provider, name: str) -> Model:
        return BorrowedModel(provider.open(name), self)


class BorrowedModel(Model):
    """A model of the real Bea. It is never warmed, since that would read a past which the next line replaces."""

    def __init__(self, model: Model, loan: Loan) -> None:
        self._model = model
        self._loan = loan

    async def prepare(self) -> ModelInfo:
        return await self._model.prepare()

    async def complete(self, request: Request, on_delta: OnDelta) -> Reply:
        return await self._ask(partial(self._model.complete, request, on_delta))

    async def write(self, request: Request, on_text: OnText) -> Reply:
        return await self._ask(partial(self._model.write, request, on_text))

    async def _ask(self, real_call: Callable[[], Awaitable[Reply]]) -> Reply:
        if self._loan.given is not None:
            return Reply(calls=self._loan.given, usage=_FREE)
        self._loan.responded = True  # also if she stops it before its end
        try:
            return await real_call()
        except Exception as error:
            self._loan.responded = isinstance(error, ModelError) and error.fault == "mistake"
            raise

    def price(self, usage: Usage) -> float | None:
        return 0.0 if self._loan.given is not None else self._model.price(usage)
