"""What forgetting someone would remove, worked out without removing it."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import attrs

from bea._contract.text import clip, quote
from bea._core.config.discovery import Skill
from bea._core.config.home import Home
from bea._core.config.store import ConfigStore
from bea._core.journal.gifts import GiftLedger
from bea._core.journal.journal import Journal
from bea._core.journal.rows import AMONG, listed
from bea._core.upkeep.forgetting import check_accounts, forgetting_of, skills_taking_part
from bea._core.upkeep.traces import find_traces

if TYPE_CHECKING:
    from sqlite_utils import Database

_EXAMPLES = 5


@attrs.frozen
class ForgettingPreview:
    """What forgetting some people would remove.

    Attributes:
        accounts: each `platform:id` that would be forgotten.
        events: how many would leave the journal.
        summary: what would go, as lines for the owner to read.
    """

    accounts: tuple[str, ...]
    events: int
    summary: tuple[str, ...]


async def preview_forgetting(config: ConfigStore, journal: Journal, authors: Collection[str]) -> ForgettingPreview:
    check_accounts(authors)
    return await journal.storage.read(lambda db: _preview(db, config.home, config.skills, authors))


def _preview(db: "Database", home: Home, skills: Sequence[Skill], authors: Collection[str]) -> ForgettingPreview:
    traces = find_traces(db, authors)
    seqs = listed(traces.audience_by_seq)
    summary = []
    for author in authors:
        query = f"SELECT count(*), author_name, max(seq) FROM events WHERE seq {AMONG} AND author = ?"
        count, name, _ = db.execute(query, [seqs, author]).fetchone()
        summary.append(f"Lines by {author} ({quote(name)}): {count:,}" if count else f"Lines by {author}: none")
    if traces.conversations:
        summary.append(f"Private conversations, whole: {', '.join(sorted(traces.conversations))}")

    query = f"SELECT text FROM events WHERE seq {AMONG} AND +type IN ('speech', 'message') ORDER BY seq DESC"
    hers = [text for (text,) in db.execute(query, [seqs])]
    if hers:
        summary.append(f"Replies to them, and lines about them: {len(hers):,}")
        summary += [f"  {quote(clip(text, 40))}" for text in hers[:_EXAMPLES]]

    if gifts := GiftLedger(db).read(accounts=authors):
        summary.append(f"Gifts in the ledger: {len(gifts):,}")

    forgetting = forgetting_of(traces, authors, home)
    previews = [skill.declares("preview_forget") for skill in skills_taking_part(db, skills)]
    for preview in dict.fromkeys(previews):  # skills may share one
        if preview:
            summary += preview(db, forgetting)
    return ForgettingPreview(tuple(authors), len(traces.audience_by_seq), tuple(summary))
