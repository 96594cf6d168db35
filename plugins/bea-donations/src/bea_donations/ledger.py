"""Each donor's total, from the engine's ledger, which has every gift whichever skill sensed it."""

from collections import Counter, defaultdict
from collections.abc import Collection
from decimal import Decimal

import attrs

import bea


@attrs.define
class Donor:
    """What one account has given.

    Attributes:
        last: the time of their latest gift.
        totals: by currency.
    """

    name: str = ""
    times: int = 0
    last: float = 0.0
    totals: dict[str, Decimal] = attrs.Factory(lambda: defaultdict(Decimal))

    def add(self, gift: bea.ReceivedGift) -> None:
        self.name = gift.name
        self.times += 1
        self.last = gift.ts
        self.totals[gift.currency] += gift.amount

    def __str__(self) -> str:
        amounts = [f"{amount:f} {currency}".strip() for currency, amount in sorted(self.totals.items())]
        text = f"{bea.quote(self.name)}: {' + '.join(amounts)}"
        return f"{text} in {self.times} donations" if self.times > 1 else text


async def donors(host: bea.Host, audiences: Collection[str] | None) -> list[Donor]:
    """The most generous first. Currencies are never converted, so those who gave in the commonest one lead."""
    return await host.storage.read(lambda db: _ranked(bea.GiftLedger(db).read(audiences=audiences)))


def _ranked(gifts: list[bea.ReceivedGift]) -> list[Donor]:
    by_account: dict[str, Donor] = defaultdict(Donor)
    for gift in gifts:
        by_account[gift.account].add(gift)
    currencies = [currency for currency, _ in Counter(gift.currency for gift in gifts).most_common()]
    return sorted(by_account.values(), key=lambda donor: [-donor.totals.get(each, 0) for each in currencies])
