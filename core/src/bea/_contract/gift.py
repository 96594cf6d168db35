"""Money that someone gave her."""

import re
from decimal import Decimal

from attrs import field, frozen

_AMOUNT = re.compile(r"\d{1,15}(\.\d{1,18})?", re.ASCII)


def _to_amount(value: Decimal | int | str) -> Decimal:
    is_of_usual_size = isinstance(value, Decimal) and abs(value.adjusted()) < 20
    text = f"{value:f}" if is_of_usual_size else str(value).strip()
    if not _AMOUNT.fullmatch(text):
        raise ValueError("a gift's amount must be a number, 0 or more, with a point for decimals, such as 4.50")
    return Decimal(text)


def _to_currency(value: str) -> str:
    code = str(value).strip().upper()
    if not re.fullmatch(r"[A-Z]{0,10}", code):
        raise ValueError("a gift's currency must be a code, such as EUR")
    return code


@frozen
class Gift:
    """A donation, a cheer or the like. Given as `Perception(gift=...)`, it is counted for the line's author.

    Attributes:
        amount: exact, so give a Decimal or a text such as "4.50".
        currency: a code such as "EUR", or "" if it is unknown. Currencies are never converted.
    """

    amount: Decimal = field(converter=_to_amount)
    currency: str = field(converter=_to_currency)

    def as_json(self) -> dict[str, str]:
        """The amount and the currency, as texts."""
        return {"amount": f"{self.amount:f}", "currency": self.currency}
