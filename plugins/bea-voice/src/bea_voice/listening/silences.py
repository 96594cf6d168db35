"""Inviting her to break a long silence, within bounds."""

import math
import random
from typing import TYPE_CHECKING

import bea

if TYPE_CHECKING:
    from bea_voice.room import Room

_MOST_UNANSWERED = 2
_LOOK_SECONDS = 0.5
_INVITATION = "Nobody in the call has spoken for a while. Say something if you have something to say, or stay silent."


async def fill_silences(room: "Room") -> None:
    """Only once someone has spoken, and only twice until someone does again: an open microphone costs nothing."""
    host, rules = room.service.host, room.service.settings.silences
    if not rules.fill or not rules.per_minute:
        return
    gap = max(rules.min_gap_seconds, 60 / rules.per_minute)
    last_try, lines_then, unanswered, jitter = -math.inf, 0, _MOST_UNANSWERED, random.uniform(-1, 1)
    while not room.closed:
        await host.clock.poll(_LOOK_SECONDS)
        if room.lines_heard != lines_then:
            lines_then, unanswered = room.lines_heard, 0
        now = host.clock.now()
        long = now - room.floor.quiet_since >= max(1.0, rules.seconds + jitter * rules.jitter_seconds)
        due = long and now - last_try >= gap and unanswered < _MOST_UNANSWERED
        welcome = room.ears and room.floor.is_quiet and host.may_interject
        heard = room.service.hears(room.conversation, room.private)
        if due and welcome and heard and (await host.owner.status()).state == "idle":
            last_try, unanswered, jitter = now, unanswered + 1, random.uniform(-1, 1)
            invitation = bea.Perception(
                _INVITATION, room.conversation, kind="idle", salience=1, private=room.private, place=room.place
            )
            await host.perceive(invitation)
