"""The daily caps. Days are UTC, like the providers' own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Literal

import attrs

from bea._core.clock import Clock
from bea._core.config.store import ConfigStore
from bea._core.errors import BudgetError
from bea._core.events import Event, new_id
from bea._core.journal.journal import Journal
from bea._core.upkeep.notices import Notices
from bea.llm import Model, Usage

Purpose = Literal["owner", "addressed", "background", "ambient"]
Role = Literal["mind", "background"]

_DAY = 86400
_WARN_AT = 0.8
_AMBIENT_SHARE = 0.75  # of what is not reserved, so that ambient turns stop first
_OPEN_AT_MIDNIGHT = {"addressed": 0.5, "ambient": 0.3}
_ALL_OPEN_AT = 0.75  # of the day


@attrs.frozen
class Spend:
    """One model's use in one role on one day. `usd` leaves out the unpriced calls."""

    day: str
    role: str
    model: str
    calls: int
    unpriced_calls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    usd: float


@attrs.frozen
class Amount:
    usd: float = 0.0
    tokens: int = 0

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.usd + other.usd, self.tokens + other.tokens)


class Budget:
    def __init__(self, journal: Journal, config: ConfigStore, notices: Notices, clock: Clock) -> None:
        self._journal = journal
        self._config = config
        self._notices = notices
        self._clock = clock
        self._day = ""
        self._spent = Amount()
        self._last_call: dict[str, Amount] = {}
        self._under_way: list[Role] = []
        self._process = new_id()
        journal.listen(self._count_other_processes)

    async def restore(self) -> None:
        self._day, self._spent = self.today, Amount()
        for row in await self.report(days=1):
            self._spent += Amount(row.usd, row.input_tokens + row.output_tokens)

    @property
    def today(self) -> str:
        return _day_of(self._clock.now())

    @property
    def spent(self) -> Amount:
        if self._day != self.today:
            self._day, self._spent = self.today, Amount()
        return self._spent

    @property
    def used(self) -> float:
        """The share of the tighter cap that is gone; 0 with no cap."""
        return self._share(self.spent)

    async def report(self, days: int) -> list[Spend]:
        since = _day_of(self._clock.now() - (days - 1) * _DAY)
        query = "SELECT * FROM spend WHERE day >= ? ORDER BY day, role, model"
        return await self._journal.storage.read(lambda db: [Spend(*row) for row in db.execute(query, [since])])

    @contextmanager
    def admitting(self, purpose: Purpose, role: Role) -> Iterator[None]:
        """Around one call. Raises BudgetError if it may not be made."""
        # A call is expected to cost what the last one did. Only the owner's may cross the line, and only once.
        expected = [*self._under_way, role] if purpose != "owner" else []
        foreseen = sum((self._last_call.get(each, Amount()) for each in expected), self.spent)
        allowance = self._allowance(purpose)
        if self.used and (self.used >= allowance - 1e-9 or self._share(foreseen) > allowance + 1e-9):
            if allowance < self._allowance(purpose, paced=False) and self.used < self._allowance(purpose, paced=False):
                raise BudgetError("The budget for this part of the day is spent. More opens as the day goes on.")
            raise BudgetError("Today's budget is spent. It renews at midnight UTC.")
        self._under_way.append(role)
        try:
            yield
        finally:
            self._under_way.remove(role)

    def record(self, role: str, spec: str, model: Model | None, usage: Usage, *, turn: str, estimated: bool) -> None:
        """For what a skill spent outside the pools, the role is its name and there is no model."""
        usd = self._price(spec, model, usage)
        self._last_call[role] = amount = Amount(usd or 0.0, usage.input_tokens + usage.output_tokens)
        self._spent = self.spent + amount
        data = attrs.asdict(usage) | {"usd": usd, "role": role, "model": spec, "estimated": estimated}
        self._journal.post(Event("cost", data=data, turn=turn, id=self._process))
        if usd is None and self._config.core.budget.daily_usd:
            self._notices.tell(
                f"The price of {spec} is unknown, so the dollar cap cannot count it. "
                "Set it under budget.prices, or set budget.daily_tokens."
            )
        if self.used >= _WARN_AT:
            self._notices.tell(f"{_WARN_AT:.0%} of the budget for {self._day} (UTC) is spent. See `bea budget`.")

    def allows(self, purpose: Purpose) -> bool:
        return not self.used or self.used < self._allowance(purpose)

    def _count_other_processes(self, events: Sequence[Event]) -> None:
        for cost in events:
            if cost.type == "cost" and cost.id != self._process:
                tokens = cost.data["input_tokens"] + cost.data["output_tokens"]
                self._spent = self.spent + Amount(cost.data["usd"] or 0.0, tokens)

    def _price(self, spec: str, model: Model | None, usage: Usage) -> float | None:
        if usage.usd is not None:
            return usage.usd
        if (own := self._config.core.budget.prices.get(spec)) is None:
            return model.price(usage) if model else None
        cached = usage.cached_tokens * (own.input if own.cached is None else own.cached)
        return (
            (usage.input_tokens - usage.cached_tokens) * own.input + cached + usage.output_tokens * own.output
        ) / 1e6

    def _share(self, amount: Amount) -> float:
        caps = self._config.core.budget
        pairs = ((amount.usd, caps.daily_usd), (amount.tokens, caps.daily_tokens))
        return max((spent / cap for spent, cap in pairs if cap), default=0.0)

    def _allowance(self, purpose: Purpose, *, paced: bool = True) -> float:
        rules = self._config.core.budget
        if purpose == "owner":
            return 1.0
        share = (1 - rules.owner_reserve) * (_AMBIENT_SHARE if purpose == "ambient" else 1.0)
        opening = _OPEN_AT_MIDNIGHT.get(purpose, 1.0) if paced and rules.pace else 1.0
        progress = min(1.0, self._clock.now() % _DAY / _DAY / _ALL_OPEN_AT)
        return share * (opening + (1 - opening) * progress)


def _day_of(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).date().isoformat()
