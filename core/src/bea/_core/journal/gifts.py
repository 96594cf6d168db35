"""The ledger of gifts. A trigger fills it as their lines are journalled, and it outlives retention."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from decimal import Decimal
from typing import TYPE_CHECKING

import attrs

from bea._core.journal.rows import AMONG, listed

if TYPE_CHECKING:
    from sqlite_utils import Database


@attrs.frozen
class ReceivedGift:
    """One entry of the ledger.

    Attributes:
        account: the donor's `platform:id`.
        name: what the donor was called then.
        audience: who may know of it.
    """

    account: str
    name: str
    audience: str
    ts: float
    amount: Decimal
    currency: str


class GiftLedger:
    """Who gave how much. Make one from the database inside `host.storage.read` or `write`, or in a migration."""

    def __init__(self, db: "Database") -> None:
        self._db = db

    def read(
        self, *, audiences: Collection[str] | None = None, accounts: Collection[str] | None = None
    ) -> list[ReceivedGift]:
        """The gifts, oldest first. For a turn, pass `audiences=turn.readable`. None means all."""
        query = "SELECT account, name, audience, ts, amount, currency FROM gifts WHERE true"
        parameters = []
        for column, wanted in (("audience", audiences), ("account", accounts)):
            if wanted is not None:
                query += f" AND {column} {AMONG}"
                parameters.append(listed(wanted))
        return [
            ReceivedGift(account, name, audience, ts, Decimal(amount), currency)
            for account, name, audience, ts, amount, currency in self._db.execute(f"{query} ORDER BY ts", parameters)
        ]

    def carry_over(self, gifts: Iterable[ReceivedGift], *, through: int = 0) -> None:
        """Take over gifts that were counted elsewhere, oldest first, from the journal's events up to `through`.

        Only what a donor's total lacks is added, so doing it twice counts nothing twice.
        """
        by_total: dict[tuple[str, str, str], list[ReceivedGift]] = defaultdict(list)
        for gift in gifts:
            by_total[gift.account, gift.audience, gift.currency.upper()].append(gift)
        query = "SELECT amount FROM gifts WHERE (account, audience, currency) = (?, ?, ?) AND coalesce(seq, 0) <= ?"
        for (account, audience, currency), theirs in by_total.items():
            counted = self._db.execute(query, [account, audience, currency, through])
            missing = sum(gift.amount for gift in theirs) - sum(Decimal(amount) for (amount,) in counted)
            for gift in theirs:
                amount = min(gift.amount, Decimal(missing))
                if amount > 0:
                    row = [gift.ts, audience, account, gift.name, f"{amount:f}", currency]
                    self._db.execute("INSERT INTO gifts VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
                    missing -= amount
