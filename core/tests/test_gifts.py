"""The ledger counts each gift once, keeps it past retention, and forgets it with its donor."""

from decimal import Decimal

import pytest

import bea
from bea.testing import harness

DAY = 86400


async def amounts(her, **filters):
    gifts = await her.host.storage.read(lambda db: bea.GiftLedger(db).read(**filters))
    return [f"{gift.name} {gift.amount} {gift.currency}" for gift in gifts]


async def test_a_gift_is_counted_once_and_keeps_its_audience(her):
    line = await her.hear("for tea", "ana", id="1", gift=bea.Gift("4.50", " eur"))
    await her.hear("for tea", "ana", id="1", gift=bea.Gift("4.50", "EUR"))
    await her.hear("between us", "ben", private=True, gift=bea.Gift(Decimal("1E+1"), "USD"))
    assert line.gift == bea.Gift("4.50", "EUR")
    assert (await her.hear("a donation", "cy")).gift is None
    assert await amounts(her) == ["ana 4.50 EUR", "ben 10 USD"]
    assert await amounts(her, audiences=[bea.PUBLIC]) == ["ana 4.50 EUR"]
    assert await amounts(her, accounts=["test:ben"]) == ["ben 10 USD"]


async def test_a_gift_outlives_retention_and_goes_with_its_donor():
    async with harness(config={"upkeep.retention_days": 1}) as her:
        for who in ("ana", "ben"):
            await her.hear("for tea", who, gift=bea.Gift(5, "EUR"))
        for _ in range(3):
            await her.advance(DAY)
        assert await her.journal("perception") == []
        assert "Gifts in the ledger: 1" in (await her.host.owner.preview_forget("test:ana")).summary
        await her.host.owner.forget("test:ana")
        assert await amounts(her) == ["ben 5 EUR"]


@pytest.mark.parametrize("amount", ["4,50", "-1", "", "1e999", Decimal("NaN"), None])
def test_what_is_no_amount_is_refused(amount):
    with pytest.raises(ValueError, match="amount"):
        bea.Gift(amount, "EUR")
