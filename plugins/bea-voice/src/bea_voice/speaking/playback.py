"""One utterance, played in step on several outputs, and told to the stage as it really plays."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import anyio
import attrs
import numpy as np

import bea
from bea_voice.audio import HEARING_RATE, Samples, loudness, silence
from bea_voice.floor import Floor
from bea_voice.loading import in_thread
from bea_voice.speaking.clause_sound import STEP_SECONDS, ClauseSound
from bea_voice.speaking.player import Player, Position
from bea_voice.speaking.pool import EnginePool, Speech

_TICK_SECONDS = 0.01
_AHEAD_SECONDS = 10.0
_STALLED_SECONDS = 3.0
_LONGEST_TICK_SECONDS = 0.1
_LOAD_PATIENCE_SECONDS = 20.0
_LONGEST_DELAY_SECONDS = 1.0


class Output(Protocol):
    """A room, as far as playing a line needs to know it."""

    player: Player
    rate: int
    latency: float

    @property
    def closed(self) -> bool: ...


@attrs.define
class _StallTimer:
    """This measures how long an output has had sound to play and has not pulled any."""

    position: Position = attrs.Factory(Position)
    seconds: float = 0.0


class Playback:
    """This synthesizes and plays one utterance. The first of `rooms` leads: what it has played is what was heard."""

    def __init__(self, utterance: bea.Utterance, rooms: Sequence[Output], floor: Floor, host: bea.Host) -> None:
        self.utterance = utterance
        self._floor = floor
        self._host = host
        slowest = min(_LONGEST_DELAY_SECONDS, max(room.latency for room in rooms))
        self._tracks = {room: room.player.start(max(0.0, slowest - room.latency)) for room in rooms}
        self._pieces: list[ClauseSound] = []
        self._position = Position()
        self._announced = 0
        self._all_synthesized = False
        self._stages: dict[str, float] = {}

    @property
    def begun(self) -> bool:
        return self._announced > 0

    @property
    def heard(self) -> str:
        index, seconds = self._position
        whole = "".join(piece.clause.written for piece in self._pieces[:index])
        partial = self._pieces[index].heard_by(seconds) if index < len(self._pieces) else ""
        return (whole + partial).strip()

    @property
    def voiced(self) -> str:
        """Every clause that has begun, as the engine got it."""
        return " ".join(piece.clause.spoken for piece in self._pieces[: self._announced])

    def sound(self, seconds: float) -> Samples:
        """The last that was played, at the hearing rate, and a little of what is next."""
        index, offset = self._position
        before = [piece.samples[HEARING_RATE] for piece in self._pieces[max(0, index - 3) : index]]
        end = round((offset + 0.1) * HEARING_RATE)
        current = [piece.samples[HEARING_RATE][:end] for piece in self._pieces[index : index + 1]]
        wanted = round(seconds * HEARING_RATE)
        return np.concatenate([silence(0), *(part[-wanted:] for part in (*before, *current))])[-wanted:]

    def set_gain(self, gain: float) -> None:
        for track in self._tracks.values():
            track.gain = gain

    async def play(self, pool: EnginePool, prepared: Mapping[bea.Clause, ClauseSound]) -> None:
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._synthesize, pool, prepared)
                await self._follow()
                tasks.cancel_scope.cancel()
        finally:
            self._report_progress()
            latency = next((room.latency for room in self._tracks), 0.0)
            for room, track in self._tracks.items():
                room.player.stop(track)
            if self.begun:
                cut_off = not self._all_synthesized or self._position.piece < len(self._pieces)
                self._publish("end", self.heard, at=self._host.clock.now() + latency, cut_off=cut_off)

    async def _synthesize(self, pool: EnginePool, prepared: Mapping[bea.Clause, ClauseSound]) -> None:
        """The next clause is made while this one plays."""
        clock = self._host.clock
        rates = {room.rate for room in self._tracks}
        async for clause in self.utterance:
            self._stages.setdefault("first_clause", clock.now())
            while self._seconds_ahead() > _AHEAD_SECONDS:  # noqa: ASYNC110
                await anyio.sleep(_TICK_SECONDS)
            piece = prepared.get(clause)
            if piece is None or not rates <= piece.samples.keys():  # an output may have opened since
                speech = await self._speech_for(clause, pool)
                piece = await in_thread(ClauseSound.of, clause, speech, rates)
            if not self._pieces:
                self._stages["synthesized"] = clock.now()
                await self._floor.until_free()
            self._pieces.append(piece)
            for room, track in self._tracks.items():
                track.pieces.append(piece.samples[room.rate])
        self._all_synthesized = True

    def _seconds_ahead(self) -> float:
        return sum(piece.seconds for piece in self._pieces[self._position.piece + 1 :])

    async def _speech_for(self, clause: bea.Clause, pool: EnginePool) -> Speech | None:
        if not any(map(str.isalnum, clause.spoken)):
            return None
        try:
            return await pool.say(clause.spoken, clause.mood, _LOAD_PATIENCE_SECONDS)
        except bea.BeaError as error:
            self._host.notify(f"{error} {self._host.config.persona.name} carries on in text.")
            return None

    async def _follow(self) -> None:
        """Watch the outputs until they are done. Sound moves in real time whatever the clock says, so this does too."""
        stalls = {room: _StallTimer() for room in self._tracks}
        while self._tracks and not (self._all_synthesized and all(track.drained for track in self._tracks.values())):
            before = self._host.clock.now()
            await anyio.sleep(_TICK_SECONDS)
            tick = min(self._host.clock.now() - before, _LONGEST_TICK_SECONDS)  # a stalled loop is not their fault
            self._report_progress()
            for room, track in list(self._tracks.items()):
                stall = stalls[room]
                position = room.player.position(track)
                is_stuck = position == stall.position and not track.drained
                stall.seconds = stall.seconds + tick if is_stuck else 0
                stall.position = position
                if room.closed or stall.seconds > _STALLED_SECONDS:  # one dead output must not hold up the others
                    room.player.stop(self._tracks.pop(room))
        if not self._tracks and self.utterance.room:  # the call has dropped, and nobody heard the rest
            self.utterance.cancel()

    def _report_progress(self) -> None:
        if not self._tracks:
            return
        lead, track = next(iter(self._tracks.items()))
        self._position = max(self._position, lead.player.position(track))
        self.utterance.report_heard(self.heard)
        for at in track.starts[self._announced :]:
            piece = self._pieces[self._announced]
            self._announced += 1
            self._announce(piece, at)
            if self._announced == 1:
                self._floor.note_answer(self.utterance, piece.engine, self._stages | {"first_audio": at})
        if track.last_level:
            at, samples = track.last_level
            track.last_level = None
            level = float(loudness(samples, len(samples))[0])
            self._publish("level", at=at, level=round(level, 2))

    def _announce(self, piece: ClauseSound, at: float) -> None:
        clause = piece.clause
        self._publish(
            "clause",
            clause.written,
            at=at,
            seconds=piece.seconds,
            mood=clause.mood,
            gestures=list(clause.gestures),
            step=STEP_SECONDS,
            levels=piece.levels,
            words=[list(word) for word in piece.words],
        )

    def _publish(self, kind: str, text: str = "", **data: Any) -> None:
        line = self.utterance
        data["utterance"] = line.id
        self._host.publish(
            bea.Event(
                f"voice.{kind}", text, data=data, conversation=line.room or "", audience=line.audience, turn=line.turn
            )
        )
