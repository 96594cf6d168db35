"""Inviting her to break a long silence, within bounds."""

import math
import random
from collections.abc import Callable

import bea
from bea_voice.room import Room
from bea_voice.settings import SilenceSettings

_MOST_UNANSWERED = 2
_LOOK_SECONDS = 0.5
_INVITATION = "Nobody in the call has spoken for a while. Say something if you have something to say, or stay silent."


async def fill_silences(room: Room, rules: SilenceSettings, host: bea.Host, can_be_heard: Callable[[], bool]) -> None:
    """Only once someone has spoken, and only twice until someone does again: an open microphone costs nothing."""
    if not rules.fill or not rules.per_minute:
        return
    state = room.state
    gap = max(rules.min_gap_seconds, 60 / rules.per_minute)
    long_silence = _draw_long_silence(rules)
    last_try = -math.inf
    lines_heard = 0
    unanswered = _MOST_UNANSWERED
    while not room.closed:
        await host.clock.poll(_LOOK_SECONDS)
        if state.lines_heard != lines_heard:
            lines_heard = state.lines_heard
            unanswered = 0
        now = host.clock.now()
        is_long = room.floor.is_quiet and now - room.floor.quiet_since >= long_silence
        may_try = now - last_try >= gap and unanswered < _MOST_UNANSWERED and host.may_interject
        if is_long and may_try and state.present and can_be_heard() and (await host.owner.status()).state == "idle":
            last_try = now
            unanswered += 1
            long_silence = _draw_long_silence(rules)
            invitation = bea.Perception(
                _INVITATION, state.conversation, kind="idle", salience=1, private=state.private, place=state.place
            )
            await host.perceive(invitation)


def _draw_long_silence(rules: SilenceSettings) -> float:
    return max(1.0, rules.seconds + random.uniform(-1, 1) * rules.jitter_seconds)
