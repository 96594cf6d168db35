"""One speaker's audio, cut into windows and judged: speech, silence, or her own echo."""

from collections import deque
from typing import TYPE_CHECKING

import anyio
import numpy as np
import soxr

import bea
from bea_voice.audio import HEARING_RATE, Samples, from_pcm, silence
from bea_voice.listening import echo
from bea_voice.listening.turn import Turn
from bea_voice.listening.vad import WINDOW, WINDOW_MS, Detector

if TYPE_CHECKING:
    from bea_voice.room import Room

_MAX_WAITING_WINDOWS = 60_000 // WINDOW_MS
_LEAD_IN_WINDOWS = 10
_ECHO_WINDOWS = 8
_FAINT = 0.2
"""Silero is slow to be sure of a soft start, so speech is dated from where it reached this share of the threshold."""
_LATE_SECONDS = 0.1
"""A packet later than this is not coming: calls send nothing in silence."""


class Ear:
    def __init__(self, speaker: bea.Author, room: "Room") -> None:
        self.speaker = speaker
        self.room = room
        self._clock = room.service.host.clock
        self._rules = room.service.settings.turns
        self._resampler = soxr.ResampleStream(room.rate, HEARING_RATE, 1, quality="LQ")  # better ones add delay
        self._odd_bytes = b""
        self._odd_samples = silence(0)
        self._waiting: deque[tuple[Samples, float]] = deque(maxlen=_MAX_WAITING_WINDOWS)
        self._recent: deque[Samples] = deque(maxlen=_LEAD_IN_WINDOWS + self._rules.min_speech_windows)
        self._arrived = bea.Signal()
        self._closed = self._muted = self._asking = False
        self._turn: Turn | None = None
        self._run = self._stirring = 0
        self._echo = echo.EchoPath()
        self._next_due = self.last_packet = self._clock.now()

    @property
    def echoes(self) -> bool:
        """Whether her voice has lately come back through this microphone."""
        return self._echo.is_open(self._clock.now())

    def push(self, speaker: bea.Author, pcm: bytes) -> None:
        self.speaker, self.last_packet = speaker, self._clock.now()
        pcm = self._odd_bytes + pcm
        whole = len(pcm) - len(pcm) % (2 * self.room.channels)
        self._odd_bytes, samples = pcm[whole:], from_pcm(pcm[:whole], self.room.channels)
        self._next_due = self.last_packet + min(0.5, len(samples) / self.room.rate) + _LATE_SECONDS
        samples = np.concatenate([self._odd_samples, self._resampler.resample_chunk(samples)])
        for end in range(WINDOW, len(samples) + 1, WINDOW):
            self._waiting.append((samples[end - WINDOW : end], self.last_packet - (len(samples) - end) / HEARING_RATE))
        self._odd_samples = samples[len(samples) - len(samples) % WINDOW :]
        self._arrived.ring()

    def close(self) -> None:
        self._closed = True
        self._arrived.ring()

    async def run(self) -> None:
        try:
            detector = await self.room.service.hearing.detector()
        except bea.BeaError as error:
            self.room.service.hearing.complain(error)
            return
        while self._waiting or not self._closed:
            if self._waiting:
                self._judge(detector, *self._waiting.popleft())
                await anyio.lowlevel.checkpoint()
            else:
                await self._wait_for_audio()
        if self._turn:
            self._turn.close()

    async def _wait_for_audio(self) -> None:
        if self._turn is None or self._turn.closed:
            await self._arrived.wait()
            return
        with self._clock.move_on_after(self._next_due - self._clock.now()):
            await self._arrived.wait()
            return
        await anyio.sleep(0.002)  # if the loop itself was held up, the packets are right behind
        if not self._waiting and (now := self._clock.now()) >= self._next_due:
            first = self._next_due - self.last_packet < _LATE_SECONDS + 0.5 and self._recent[-1].any()
            missed = 1 + int(1000 * (now - self._next_due + _LATE_SECONDS * first) / WINDOW_MS)
            self._waiting.extend([(silence(WINDOW), now)] * min(missed, _MAX_WAITING_WINDOWS))
            self._next_due += missed * WINDOW_MS / 1000 - _LATE_SECONDS * first

    def _judge(self, detector: Detector, window: Samples, at: float) -> None:
        self._recent.append(window)
        chance = detector.chance_of_speech(window) / self._rules.vad_threshold
        voiced = chance >= 1 and not self._is_her_echo()
        self._stirring = min(self._stirring + 1, _LEAD_IN_WINDOWS) if voiced or _FAINT <= chance < 1 else 0
        self._run = self._run + 1 if voiced else 0
        if self._run == 1 and not self._asking and self.speaker.trust < bea.Trust.OWNER:
            self._asking = True
            self.room.service.tasks.start_soon(self._ask_if_muted)
        if self._turn and not self._turn.closed:
            self._turn.add(window, voiced, at)
        elif self._run >= self._rules.min_speech_windows and not self._muted:
            self._turn = Turn(self, list(self._recent)[:-1], self._run, max(self._run, self._stirring))
            self._turn.add(window, voiced, at)
        if self._turn and self._turn.closed:
            self._turn, self._run = None, 0

    async def _ask_if_muted(self) -> None:
        """Someone who is muted must not stop her either. The answer can be slow, so the ear does not wait for it."""
        self._muted = self.speaker.key in (await self.room.service.host.owner.status()).muted
        self._asking = False

    def _is_her_echo(self) -> bool:
        if not self.room.floor.may_echo:
            return False
        heard = np.concatenate(list(self._recent)[-_ECHO_WINDOWS:])
        return self._echo.explains(heard, self.room.floor.her_sound(), self._clock.now())
