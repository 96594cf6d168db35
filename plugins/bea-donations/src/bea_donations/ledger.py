"""Who gave how much. It counts every perception with a donation, whichever skill sensed it, and outlives retention."""

from collections import Counter, defaultdict
from collections.abc import Collection
from decimal import Decimal
from typing import TYPE_CHECKING

import attrs

import bea

if TYPE_CHECKING:
    from sqlite_utils import Database

MIGRATIONS = [
    """
    CREATE TABLE donations (
        seq INTEGER PRIMARY KEY,
        ts REAL NOT NULL,
        audience TEXT NOT NULL,
        account TEXT NOT NULL,
        name TEXT NOT NULL,
        amount TEXT NOT NULL,
        currency TEXT NOT NULL
    );
    CREATE TABLE donations_read (seq INTEGER NOT NULL);
    INSERT INTO donations_read VALUES (0);
    """
]
_NEW = """
    SELECT seq, ts, audience, author, author_name, json_extract(data, '$.extra.donation.amount') AS amount,
        coalesce(json_extract(data, '$.extra.donation.currency'), '')
    FROM events
    WHERE seq > (SELECT seq FROM donations_read) AND seq <= ? AND type = 'perception' AND author IS NOT NULL
        AND amount GLOB '[0-9]*' AND amount NOT GLOB '*[^0-9.]*' AND amount NOT GLOB '*.*.*'
"""


@attrs.define
class Donor:
    name: str = ""
    times: int = 0
    last: float = 0.0
    totals: dict[str, Decimal] = attrs.Factory(lambda: defaultdict(Decimal))

    def __str__(self) -> str:
        amounts = " + ".join(f"{amount:f} {currency}".strip() for currency, amount in sorted(self.totals.items()))
        return f"{bea.quote(self.name)}: {amounts}" + f" in {self.times} donations" * (self.times > 1)


async def catch_up(host: bea.Host) -> None:
    through = await host.journal.latest_seq()
    found = await host.storage.read(lambda db: db.execute(_NEW, [through]).fetchall())

    def store(db: "Database") -> None:
        still_there = "WHERE EXISTS (SELECT 1 FROM events WHERE seq = ?1)"  # they may just have been forgotten
        db.conn.executemany(f"INSERT OR IGNORE INTO donations SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7 {still_there}", found)
        db.execute("UPDATE donations_read SET seq = max(seq, ?)", [through])

    await host.storage.write(store)


async def donors(host: bea.Host, audiences: Collection[str] | None) -> list[Donor]:
    """The most generous first. Currencies are never converted, so those who gave in the commonest one lead."""

    def read(db: "Database") -> list[Donor]:
        by_account: dict[str, Donor] = defaultdict(Donor)
        uses: Counter[str] = Counter()
        for _, ts, audience, account, name, amount, currency in db.execute("SELECT * FROM donations ORDER BY seq"):
            if audiences is None or audience in audiences:
                donor = by_account[account]
                donor.name, donor.times, donor.last = name, donor.times + 1, ts
                donor.totals[currency] += Decimal(amount)
                uses[currency] += 1
        currencies = [currency for currency, _ in uses.most_common()]
        return sorted(by_account.values(), key=lambda donor: [-donor.totals.get(each, 0) for each in currencies])

    await catch_up(host)
    return await host.storage.read(read)


def forget(db: "Database", forgetting: bea.Forgetting) -> None:
    db.conn.executemany("DELETE FROM donations WHERE account = ?", [(account,) for account in forgetting.authors])
