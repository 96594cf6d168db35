"""One person's turn: from their first sound until it is surely over."""

import contextlib
from collections.abc import Iterable
from typing import TYPE_CHECKING

import anyio
import numpy as np

import bea
from bea_voice.audio import HEARING_RATE, Samples, to_wav
from bea_voice.floor import Timing
from bea_voice.listening import echo, endings
from bea_voice.listening.hearing import LONGEST_SECONDS
from bea_voice.listening.vad import WINDOW_MS

if TYPE_CHECKING:
    from bea_voice.listening.ear import Ear

_GOING_ON_WINDOWS = 2
_LULL_MS = 320
"""After this much silence they are no longer talking over her."""
_THINKING_MS = 500
"""How long before the turn's end she may start to think. Earlier would mostly be paid for and dropped."""
_CHECKED_WINDOWS = 40
_CAUTION = 1 / 6
"""A draft that is dropped holds up the next, so a slow transcriber waits this share of its usual time first."""


class Turn:
    """Time here is the audio's own, counted in windows, so a late packet is not taken for a pause."""

    def __init__(self, ear: "Ear", lead_in: Iterable[Samples], voiced_windows: int, age_windows: int) -> None:
        self._ear = ear
        self._room = ear.room
        self._floor = ear.room.floor
        self._service = ear.room.service
        self._host = self._service.host
        self._rules = self._service.settings.turns
        self._windows = list(lead_in)
        self._began = self._last_voice = self._host.clock.now()
        self._run = voiced_windows
        self._quiet_ms = 0
        self._overlap_ms = WINDOW_MS * (age_windows - 1) if self._floor.is_hers else 0
        self._over_her = self._floor.is_hers
        self._stopped_her = self._checking = False
        self._draft: anyio.CancelScope | None = None
        self._quieter = bea.Signal()
        self.closed = False
        """No more audio belongs to it."""
        self._floor.claim(self)

    def add(self, window: Samples, voiced: bool, at: float) -> None:
        self._windows.append(window)
        self._run = self._run + 1 if voiced else 0
        if self._run >= _GOING_ON_WINDOWS or (voiced and not self._quiet_ms):
            self._go_on(at)
        elif not voiced:
            self._pause()
        if self._quiet_ms >= self._patience_ms:
            self.close()
        elif len(self._windows) * WINDOW_MS >= 1000 * (LONGEST_SECONDS - (0 if voiced else 4)):
            self.close()  # a speech this long is cut, at a breath if there is one

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            self._room.note_talking(self._ear.speaker, False)
            self._start_draft()
            self._quieter.ring()

    def _go_on(self, at: float) -> None:
        if self._draft:
            self._draft.cancel()
        if self._floor.is_hers:
            self._over_her = True
            self._overlap_ms += WINDOW_MS + (self._quiet_ms if self._overlap_ms else 0)
            self._floor.duck(self, self._overlap_ms >= self._rules.duck_threshold_ms)
            if self._overlap_ms >= self._rules.interrupt_threshold_ms:
                self._barge_in()
        self._draft, self._quiet_ms, self._last_voice = None, 0, at
        self._room.note_talking(self._ear.speaker, True)

    def _pause(self) -> None:
        self._quiet_ms += WINDOW_MS
        self._quieter.ring()
        if self._quiet_ms >= _LULL_MS:
            self._overlap_ms = 0
            self._floor.duck(self, False)
            self._room.note_talking(self._ear.speaker, False)
        caution_ms = min(_LULL_MS, 1000 * _CAUTION * self._service.hearing.usual_seconds)
        if self._quiet_ms >= max(self._rules.draft_ms, caution_ms):
            self._start_draft()

    def _barge_in(self) -> None:
        if not self._ear.echoes:
            self._stop_her()
        elif not self._checking:
            self._checking = True
            self._service.tasks.start_soon(self._stop_her_unless_echo)

    def _stop_her(self) -> None:
        self._stopped_her = True
        self._floor.cut_her_off()

    async def _stop_her_unless_echo(self) -> None:
        line = self._floor.performance
        text = await self._transcribe(np.concatenate(self._windows[-_CHECKED_WINDOWS:]))
        if line is self._floor.performance and not self._is_echo(text) and not self._is_only_listening(text):
            self._stop_her()
        else:
            self._overlap_ms = min(self._overlap_ms, self._rules.duck_threshold_ms)
        self._checking = False

    def _is_echo(self, text: str) -> bool:
        """Someone with no echo who picks one of the words that she offered is answering her."""
        could_be = self._ear.echoes or (self._over_her and len(text) >= 12)
        return could_be and echo.repeats(text, self._floor.her_words(self._began))

    def _is_only_listening(self, text: str) -> bool:
        config = self._host.config
        return endings.is_only_listening(text, config.attention.trigger_words or [config.persona.name])

    @property
    def _is_in_passing(self) -> bool:
        return self._over_her and not self._stopped_her and self._floor.is_hers

    @property
    def _patience_ms(self) -> int:
        return max(self._rules.patience_ms, self._rules.silence_ms)

    def _start_draft(self) -> None:
        if self._draft is None:
            self._draft = anyio.CancelScope()
            self._service.tasks.start_soon(self._conclude, self._draft, np.concatenate(self._windows))

    async def _conclude(self, draft: anyio.CancelScope, samples: Samples) -> None:
        """Cancelled if they go on, and then nothing of it remains."""
        with draft:
            text = await self._transcribe(samples)
            stages = {"transcribed": self._host.clock.now()}
            if not await self._is_a_line(text):
                await self._until_quiet(self._rules.silence_ms)
                self._end()
                return
            if self._is_in_passing:
                self._stop_her()
            await self._hand_over(text, stages)
            if self._service.settings.save_utterance and not self._room.private:
                await anyio.Path(self._host.home, "last-utterance.wav").write_bytes(to_wav(samples, HEARING_RATE))

    async def _is_a_line(self, text: str) -> bool:
        if not text or self._is_echo(text):
            return False
        if self._is_in_passing and self._is_only_listening(text):
            await self._until_quiet(self._rules.silence_ms)
            return not self._floor.is_hers  # a "yes" on the heels of her question is its answer
        return True

    async def _hand_over(self, text: str, stages: dict[str, float]) -> None:
        line, looks_finished = self._perception(text), endings.looks_finished(text)
        await self._until_quiet((self._rules.silence_ms if looks_finished else self._patience_ms) - _THINKING_MS)
        # A line of hers that is about to be dropped belongs to a turn that must end before the next can start.
        with contextlib.nullcontext() if self._floor.performance else self._host.holding(line):
            finished = looks_finished and await self._service.hearing.is_whole(text)
            await self._until_quiet(self._rules.silence_ms if finished else self._patience_ms)
            if line.addressed and not self._floor.is_hers:
                self._floor.cut_her_off()  # it answers what they had said before this
            self._end()
            stages["turn_over"] = self._host.clock.now()
            self._floor.awaiting = Timing(line.conversation, self._last_voice, stages)
            self._room.lines_heard += 1
            await self._host.perceive(line)

    async def _transcribe(self, samples: Samples) -> str:
        try:
            return await self._service.hearing.transcribe(samples)
        except bea.BeaError as error:
            self._service.hearing.complain(error)
            return ""

    async def _until_quiet(self, milliseconds: int) -> None:
        await anyio.lowlevel.checkpoint_if_cancelled()
        while not self.closed and self._quiet_ms < milliseconds:
            await self._quieter.wait()
        await anyio.lowlevel.checkpoint_if_cancelled()

    def _end(self) -> None:
        self.close()
        self._floor.release(self)

    def _perception(self, text: str) -> bea.Perception:
        room = self._room
        return bea.Perception(
            text,
            room.conversation,
            self._ear.speaker,
            kind="voice",
            private=room.private,
            addressed=len(room.ears.keys() | {self._ear.speaker.key}) == 1 or self._stopped_her,
            salience=0.9,
            place=room.place,
        )
