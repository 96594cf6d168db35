"""Now and then, she joins a room that is alive and in which she has long said nothing."""

import math
import random
from collections import deque

import attrs

import bea
from bea_life.lines import is_human_line

_RECENT_SECONDS = 1800.0
_MAX_ROOMS = 200
_MAX_ACTIVITY = 100
_LONGEST_REST_FACTOR = 1024


@attrs.frozen
class RhythmSettings:
    """When she opens a conversation."""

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
    """What has lately gone on in one public conversation."""

    line_times: deque[float] = attrs.Factory(lambda: deque(maxlen=_MAX_ACTIVITY))
    she_wrote: float = -math.inf
    ignored_openings: int = 0


class Rhythm:
    """Watches the public rooms, and now and then gives her a turn to open a conversation in one."""

    def __init__(self, settings: RhythmSettings, host: bea.Host) -> None:
        self._settings = settings
        self._host = host
        self._rooms: dict[str, _Room] = {}  # the one with the latest line comes last

    def notice(self, event: bea.Event) -> None:
        if is_human_line(event) and event.audience == bea.PUBLIC and event.kind == "chat":
            self._note_line(event)
        elif room := self._rooms.get(event.conversation):
            if event.kind == "idle":
                room.she_wrote = event.ts
                room.ignored_openings += 1
            elif event.type == "message":
                room.she_wrote = event.ts

    async def run(self) -> None:
        settings = self._settings
        while settings.enabled and settings.spontaneous_enabled:
            await self._host.clock.sleep(settings.tick_seconds)
            rooms = [key for key, room in self._rooms.items() if self._has_rested(room) and self._is_lively(room)]
            if rooms and self._host.may_interject and random.random() < settings.spontaneous_probability:
                text = "People are around here, and you have said nothing for a while. You could start something."
                await self._host.perceive(bea.Perception(text, random.choice(rooms), kind="idle", salience=1))

    def _note_line(self, line: bea.Event) -> None:
        room = self._rooms.pop(line.conversation, _Room())
        self._rooms[line.conversation] = room
        room.line_times.append(line.ts)
        if line.is_addressed:
            room.ignored_openings = 0
        if len(self._rooms) > _MAX_ROOMS:
            quietest = next(iter(self._rooms))
            del self._rooms[quietest]

    def _has_rested(self, room: _Room) -> bool:
        rest = self._settings.spontaneous_min_silence
        if room.ignored_openings:
            rest = max(rest, self._settings.tick_seconds)  # or there might be nothing to double
            rest = bea.backoff(room.ignored_openings, first=rest, longest=rest * _LONGEST_REST_FACTOR)
        return self._host.clock.now() - room.she_wrote >= rest

    def _is_lively(self, room: _Room) -> bool:
        since = self._host.clock.now() - _RECENT_SECONDS
        recent = [ts for ts in room.line_times if ts >= since]
        return len(recent) >= self._settings.spontaneous_min_activity
