"""Now and then, she joins a room that is alive and in which she has long said nothing."""

import math
import random
from collections import deque

import attrs

import bea

_RECENT_SECONDS = 1800.0
_MAX_ROOMS = 200
_MAX_ACTIVITY = 100


@attrs.frozen
class RhythmSettings:
    enabled: bool = bea.setting(True, "Look for a conversation to open at all.", alias="rhythm.enabled")
    tick_seconds: float = bea.setting(900.0, "How often she looks.", alias="rhythm.tick_seconds", minimum=1)
    spontaneous_enabled: bool = bea.setting(True, "Off, she opens none.", alias="rhythm.spontaneous_enabled")
    spontaneous_probability: float = bea.setting(
        0.15, "How likely she is to, when she could.", alias="rhythm.spontaneous_probability", minimum=0, maximum=1
    )
    spontaneous_min_silence: float = bea.setting(
        3600.0, "Seconds since she last wrote there.", alias="rhythm.spontaneous_min_silence", minimum=0
    )
    spontaneous_min_activity: int = bea.setting(
        3,
        "Lines by people there in the last half hour.",
        alias="rhythm.spontaneous_min_activity",
        minimum=0,
        maximum=_MAX_ACTIVITY,
    )


@attrs.define
class _Room:
    lines: deque[float] = attrs.Factory(lambda: deque(maxlen=_MAX_ACTIVITY))
    she_wrote: float = -math.inf
    ignored_openings: int = 0


def is_human_line(event: bea.Event) -> bool:
    return event.type == "perception" and bool(event.author and not event.author.bot) and "ignored" not in event.data


class Rhythm:
    def __init__(self, settings: RhythmSettings, host: bea.Host) -> None:
        self._settings = settings
        self._host = host
        self._rooms: dict[str, _Room] = {}

    def notice(self, event: bea.Event) -> None:
        key = event.conversation
        if is_human_line(event) and event.audience == bea.PUBLIC and event.data["kind"] == "chat":
            room = self._rooms[key] = self._rooms.pop(key, _Room())
            room.lines.append(event.ts)
            if event.data["priority"] == 1:
                room.ignored_openings = 0
            if len(self._rooms) > _MAX_ROOMS:
                del self._rooms[next(iter(self._rooms))]
        elif key in self._rooms:
            is_opening = event.type == "perception" and event.data["kind"] == "idle"
            if is_opening or event.type == "message":
                self._rooms[key].she_wrote = event.ts
                self._rooms[key].ignored_openings += is_opening

    async def run(self) -> None:
        settings = self._settings
        while settings.enabled and settings.spontaneous_enabled:
            await self._host.clock.sleep(settings.tick_seconds)
            rooms = [key for key, room in self._rooms.items() if self._invites(room)]
            if rooms and self._host.may_interject and random.random() < settings.spontaneous_probability:
                text = "People are around here, and you have said nothing for a while. You could start something."
                await self._host.perceive(bea.Perception(text, random.choice(rooms), kind="idle", salience=1))

    def _invites(self, room: _Room) -> bool:
        settings, now = self._settings, self._host.clock.now()
        silence = max(settings.spontaneous_min_silence, settings.tick_seconds * bool(room.ignored_openings))
        rested = now - room.she_wrote >= silence * 2 ** min(room.ignored_openings, 10)
        return rested and sum(now - at <= _RECENT_SECONDS for at in room.lines) >= settings.spontaneous_min_activity
