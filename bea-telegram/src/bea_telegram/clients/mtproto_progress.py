"""How far Telethon has read, so that it catches up after a restart."""

import json
from datetime import UTC, datetime
from typing import Any

from telethon import types

import bea

Progress = list[tuple[int, int, int, int, float, int]]
"""For the account (id 0) and each supergroup: id, access hash, pts, qts, date and seq."""


def progress_of(session: Any) -> Progress:
    progress = []
    for id, state in session.get_update_states():
        _, access_hash = (id and session.get_entity_rows_by_id(id, exact=False)) or (0, 0)
        progress.append((id, access_hash, state.pts, state.qts, state.date.timestamp(), state.seq))
    return progress


async def save_progress(host: bea.Host, bot_id: int, progress: Progress) -> None:
    query = "INSERT OR REPLACE INTO telegram_progress VALUES (?, ?)"
    await host.storage.write(lambda db: db.execute(query, [bot_id, json.dumps(progress)]))


async def load_progress(host: bea.Host, bot_id: int, session: Any) -> None:
    query = "SELECT progress FROM telegram_progress WHERE bot = ?"
    (stored,) = await host.storage.read(lambda db: db.execute(query, [bot_id]).fetchone()) or ("[]",)
    for id, access_hash, pts, qts, date, seq in json.loads(stored):
        session.set_update_state(id, types.updates.State(pts, qts, datetime.fromtimestamp(date, UTC), seq, 0))
        if access_hash:
            session.process_entities([types.InputPeerChannel(id, access_hash)])
