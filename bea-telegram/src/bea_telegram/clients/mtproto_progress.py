"""How far Telethon has read, so that it catches up after a restart."""

import json
from datetime import UTC, datetime
from typing import Any, NamedTuple

from telethon import types

import bea


class Position(NamedTuple):
    """This is Telegram's count of updates for the account, whose id is 0, or for one supergroup."""

    id: int
    access_hash: int
    pts: int
    qts: int
    date: float
    seq: int


Progress = list[Position]


def progress_of(session: Any) -> Progress:
    progress = []
    for id, state in session.get_update_states():
        entity = session.get_entity_rows_by_id(id, exact=False) if id else None
        access_hash = entity[1] if entity else 0
        progress.append(Position(id, access_hash, state.pts, state.qts, state.date.timestamp(), state.seq))
    return progress


async def save_progress(host: bea.Host, bot_id: int, progress: Progress) -> None:
    query = "INSERT OR REPLACE INTO telegram_progress VALUES (?, ?)"
    await host.storage.write(lambda db: db.execute(query, [bot_id, json.dumps(progress)]))


async def load_progress(host: bea.Host, bot_id: int, session: Any) -> None:
    query = "SELECT progress FROM telegram_progress WHERE bot = ?"
    row = await host.storage.read(lambda db: db.execute(query, [bot_id]).fetchone())
    if row is None:
        return
    for id, access_hash, pts, qts, date, seq in json.loads(row[0]):
        session.set_update_state(id, types.updates.State(pts, qts, datetime.fromtimestamp(date, UTC), seq, 0))
        if access_hash:
            session.process_entities([types.InputPeerChannel(id, access_hash)])
