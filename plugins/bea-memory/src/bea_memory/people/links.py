"""Which accounts are one person. Only the owner's word or a code used from both calls `link`."""

from bea_memory.store.sql import AMONG, Db, column, listed


def linked(db: Db, account: str) -> list[str]:
    """That account and the others of its person."""
    query = "SELECT account FROM memory_links WHERE person = (SELECT person FROM memory_links WHERE account = ?)"
    return column(db, query, account) or [account]


def link(db: Db, *accounts: str) -> None:
    everyone = {each for account in accounts for each in linked(db, account)}
    (person,) = column(db, "SELECT coalesce(max(person), 0) + 1 FROM memory_links")
    db.conn.executemany("INSERT OR REPLACE INTO memory_links VALUES (?, ?)", [(each, person) for each in everyone])


def unlink(db: Db, *accounts: str) -> None:
    db.conn.execute(f"DELETE FROM memory_links WHERE account {AMONG}", [listed(accounts)])


def groups(db: Db) -> list[list[str]]:
    people = column(db, "SELECT min(account) FROM memory_links GROUP BY person HAVING count(*) > 1")
    return [sorted(linked(db, account)) for account in people]
