"""One utterance, played in step on several outputs, and told to the stage as it really plays."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import anyio
import numpy as np

import bea
from bea_voice.audio import HEARING_RATE, Samples, loudness, silence
from bea_voice.loading import in_thread
from bea_voice.speaking.piece import STEP_SECONDS, Piece
from bea_voice.speaking.pool import Pool

if TYPE_CHECKING:
    from bea_voice.floor import Floor
    from bea_voice.room import Room

_TICK_SECONDS = 0.01
_AHEAD_SECONDS = 10.0
_STALLED_SECONDS = 3.0
_LONGEST_TICK_SECONDS = 0.1
_LOAD_PATIENCE_SECONDS = 20.0
_LONGEST_DELAY_SECONDS = 1.0


class Performance:
    """The first of `rooms` leads: what it has played is what was heard."""

    def __init__(self, utterance: bea.Utterance, rooms: Sequence["Room"], floor: "Floor", host: bea.Host) -> None:
        self.utterance = utterance
        self._floor = floor
        self._host = host
        slowest = min(_LONGEST_DELAY_SECONDS, max(room.latency for room in rooms))
        self._tracks = {room: room.player.start(max(0.0, slowest - room.latency)) for room in rooms}
        self._pieces: list[Piece] = []
        self._position = (0, 0.0)
        self._announced = 0
        self._written = False
        self._stages: dict[str, float] = {}

    @property
    def begun(self) -> bool:
        return self._announced > 0

    @property
    def heard(self) -> str:
        index, seconds = self._position
        whole = "".join(piece.clause.written for piece in self._pieces[:index])
        return (whole + "".join(piece.heard_by(seconds) for piece in self._pieces[index : index + 1])).strip()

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

    async def play(self, pool: Pool) -> None:
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._make, pool)
                await self._follow()
                tasks.cancel_scope.cancel()
        finally:
            self._look()
            latency = next((room.latency for room in self._tracks), 0.0)
            for room, track in self._tracks.items():
                room.player.stop(track)
            if self.begun:
                cut_off = not self._written or self._position[0] < len(self._pieces)
                self._publish("end", self.heard, at=self._host.clock.now() + latency, cut_off=cut_off)

    async def _make(self, pool: Pool) -> None:
        """The next clause is made while this one plays."""
        clock, rates = self._host.clock, {room.rate for room in self._tracks}
        async for clause in self.utterance:
            self._stages.setdefault("first_clause", clock.now())
            while sum(piece.seconds for piece in self._pieces[self._position[0] + 1 :]) > _AHEAD_SECONDS:  # noqa: ASYNC110
                await anyio.sleep(_TICK_SECONDS)
            speech = None
            if any(map(str.isalnum, clause.spoken)):
                try:
                    speech = await pool.say(clause.spoken, clause.mood, _LOAD_PATIENCE_SECONDS)
                except bea.BeaError as error:
                    self._host.notify(f"{error} She carries on in text.")
            piece = await in_thread(Piece.of, clause, speech, rates)
            if not self._pieces:
                self._stages["synthesized"] = clock.now()
                await self._floor.until_free()
            self._pieces.append(piece)
            for room, track in self._tracks.items():
                track.pieces.append(piece.samples[room.rate])
        self._written = True

    async def _follow(self) -> None:
        """Sound moves in real time whatever the clock says, so this does too."""
        progress = dict.fromkeys(self._tracks, ((0, 0.0), 0.0))
        while self._tracks and not (self._written and all(track.drained for track in self._tracks.values())):
            before = self._host.clock.now()
            await anyio.sleep(_TICK_SECONDS)
            tick = min(self._host.clock.now() - before, _LONGEST_TICK_SECONDS)  # a stalled loop is not their fault
            self._look()
            for room, track in list(self._tracks.items()):
                position, (last, stalled) = room.player.position(track), progress[room]
                progress[room] = position, stalled + tick if position == last and not track.drained else 0
                if room.closed or stalled > _STALLED_SECONDS:  # one dead output must not hold up the others
                    room.player.stop(self._tracks.pop(room))
        if not self._tracks and self.utterance.room:  # the call has dropped, and nobody heard the rest
            self.utterance.cancel()

    def _look(self) -> None:
        if (lead := next(iter(self._tracks), None)) is None:
            return
        track = self._tracks[lead]
        self._position = max(self._position, lead.player.position(track))
        self.utterance.report_heard(self.heard)
        for at in track.starts[self._announced :]:
            piece, self._announced = self._pieces[self._announced], self._announced + 1
            self._announce(piece, at)
            if self._announced == 1:
                self._floor.note_answer(self.utterance, piece.engine, self._stages | {"first_audio": at})
        if last := track.last_level:
            track.last_level, (at, samples) = None, last
            self._publish("level", at=at, level=round(float(loudness(samples, len(samples))[0]), 2))

    def _announce(self, piece: Piece, at: float) -> None:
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
