"""One speaker's audio, cut into windows and judged: speech, silence, or her own echo."""

from collections import deque
from contextlib import nullcontext
from typing import NamedTuple

import anyio
import numpy as np
import soxr
from anyio.abc import TaskGroup

import bea
from bea_voice.audio import HEARING_RATE, Samples, from_pcm, silence
from bea_voice.listening.models import ListeningModels
from bea_voice.listening.room_state import RoomState
from bea_voice.listening.turn import Speaker, SpeakerTurn
from bea_voice.listening.vad import WINDOW, WINDOW_MS, Detector
from bea_voice.settings import Settings

_MAX_WAITING_WINDOWS = 60_000 // WINDOW_MS
_LEAD_IN_WINDOWS = 10
_ECHO_WINDOWS = 8
_FAINT = 0.2
"""Silero is slow to be sure of a soft start, so speech is dated from where it reached this share of the threshold."""
_LATE_SECONDS = 0.1
"""A packet later than this is not coming: calls send nothing in silence."""
_LONGEST_PACKET_SECONDS = 0.5


class _Window(NamedTuple):
    """A window of audio that waits to be judged."""

    samples: Samples
    ended_at: float


class Listener:
    """A listener follows one person's audio, and starts a SpeakerTurn whenever they begin to speak."""

    def __init__(
        self,
        author: bea.Author,
        room: RoomState,
        models: ListeningModels,
        settings: Settings,
        tasks: TaskGroup,
        *,
        rate: int,
        channels: int,
    ) -> None:
        self.speaker = Speaker(author)
        self._room = room
        self._models = models
        self._settings = settings
        self._tasks = tasks
        self._rate = rate
        self._channels = channels
        self._clock = room.host.clock
        self._rules = settings.turns
        self._resampler = soxr.ResampleStream(rate, HEARING_RATE, 1, quality="LQ")  # better ones add delay
        self._leftover_bytes = b""
        self._leftover_samples = silence(0)
        self._waiting: deque[_Window] = deque(maxlen=_MAX_WAITING_WINDOWS)
        self._recent: deque[Samples] = deque(maxlen=_LEAD_IN_WINDOWS + self._rules.min_speech_windows)
        self._arrived = bea.Signal()
        self._closed = False
        self._muted = False
        self._checking_mute = False
        self._turn: SpeakerTurn | None = None
        self._voiced_in_a_row = 0
        self._audible_in_a_row = 0
        self.last_packet = self._clock.now()
        self._next_due = self.last_packet

    def push(self, author: bea.Author, pcm: bytes) -> None:
        """Take a packet of any size, and queue the windows that it completes."""
        self.speaker.author = author
        self.last_packet = self._clock.now()
        samples = self._whole_frames(pcm)
        packet_seconds = min(_LONGEST_PACKET_SECONDS, len(samples) / self._rate)
        self._next_due = self.last_packet + packet_seconds + _LATE_SECONDS
        self._queue_windows(self._resampler.resample_chunk(samples))
        self._arrived.ring()

    def end_turn(self) -> None:
        """They have let go of the talk key, so there is no more to wait for."""
        self.last_packet = self._clock.now()
        if self._turn and not self._waiting:
            self._turn.close()
            self._turn = None
            self._recent.extend([silence(WINDOW)] * len(self._recent))  # or the next press would begin with its end
            self._note_sound_is_over()

    def close(self) -> None:
        self._closed = True
        self._arrived.ring()

    async def run(self) -> None:
        """Judge each window, until the listener is closed and none is left."""
        try:
            detector = await self._models.detector()
        except bea.BeaError as error:
            self._models.report_failure(error)
            return
        while self._waiting or not self._closed:
            if self._waiting:
                self._judge(detector, self._waiting.popleft())
                await anyio.lowlevel.checkpoint()
            else:
                await self._wait_for_audio()
        self._note_sound_is_over()
        if self._turn:
            self._turn.close()

    def _note_sound_is_over(self) -> None:
        self._voiced_in_a_row = self._audible_in_a_row = 0
        self._room.floor.duck(self, lowered=False)

    def _whole_frames(self, pcm: bytes) -> Samples:
        pcm = self._leftover_bytes + pcm
        whole = len(pcm) - len(pcm) % (2 * self._channels)
        self._leftover_bytes = pcm[whole:]
        return from_pcm(pcm[:whole], self._channels)

    def _queue_windows(self, new_samples: Samples) -> None:
        samples = np.concatenate([self._leftover_samples, new_samples])
        for end in range(WINDOW, len(samples) + 1, WINDOW):
            seconds_ago = (len(samples) - end) / HEARING_RATE
            self._waiting.append(_Window(samples[end - WINDOW : end], self.last_packet - seconds_ago))
        self._leftover_samples = samples[len(samples) - len(samples) % WINDOW :]

    async def _wait_for_audio(self) -> None:
        """In the middle of a turn, packets that do not come count as silence."""
        if self._turn is None or self._turn.closed:
            patience = self._next_due - self._clock.now()
            with self._clock.move_on_after(patience) if self._audible_in_a_row else nullcontext():
                await self._arrived.wait()
                return
            self._note_sound_is_over()  # it was only a click
            return
        with self._clock.move_on_after(self._next_due - self._clock.now()):
            await self._arrived.wait()
            return
        await anyio.sleep(0.002)  # if the loop itself was held up, the packets are right behind
        now = self._clock.now()
        if not self._waiting and now >= self._next_due:
            self._queue_silence(now)

    def _queue_silence(self, now: float) -> None:
        silent_since = self._next_due
        packet_was_recent = self._next_due - self.last_packet < _LATE_SECONDS + _LONGEST_PACKET_SECONDS
        if packet_was_recent and self._recent[-1].any():
            silent_since -= _LATE_SECONDS  # the gap has just begun, and the wait for a late packet was part of it
        missed = 1 + int(1000 * (now - silent_since) / WINDOW_MS)
        self._waiting.extend(_Window(silence(WINDOW), now) for _ in range(min(missed, _MAX_WAITING_WINDOWS)))
        self._next_due = silent_since + missed * WINDOW_MS / 1000

    def _judge(self, detector: Detector, window: _Window) -> None:
        self._recent.append(window.samples)
        share_of_threshold = detector.chance_of_speech(window.samples) / self._rules.vad_threshold
        voiced = share_of_threshold >= 1 and not self._is_her_echo()
        # What the canceller lets through has traces of her voice only because somebody is talking over it.
        audible = share_of_threshold >= _FAINT and (voiced or share_of_threshold < 1 or self._room.is_echo_cancelled)
        self._audible_in_a_row = min(self._audible_in_a_row + 1, _LEAD_IN_WINDOWS) if audible else 0
        self._voiced_in_a_row = self._voiced_in_a_row + 1 if voiced else 0
        if self._audible_in_a_row == 1 and not self._checking_mute and self.speaker.author.trust < bea.Trust.OWNER:
            self._checking_mute = True
            self._tasks.start_soon(self._check_mute)
        if self._turn and not self._turn.closed:
            self._turn.add(window.samples, voiced, window.ended_at)
        elif self._voiced_in_a_row >= self._rules.min_speech_windows and not self._muted:
            self._turn = self._start_turn()
            self._turn.add(window.samples, voiced, window.ended_at)
        if self._turn and self._turn.closed:
            self._turn = None
            self._voiced_in_a_row = 0
        self._duck_ahead_of_a_turn()

    def _duck_ahead_of_a_turn(self) -> None:
        """Lowering her voice is soon undone, so it need not wait until the sound is surely speech."""
        has_lasted = self._audible_in_a_row * WINDOW_MS >= self._rules.duck_threshold_ms
        is_heeded = not self._muted and self._room.expects_talk(self._settings.follow_up_seconds)
        echoes = not self._room.is_echo_cancelled and self.speaker.echo_path.is_open(self._clock.now())
        self._room.floor.duck(self, lowered=has_lasted and is_heeded and not echoes)

    def _start_turn(self) -> SpeakerTurn:
        return SpeakerTurn(
            self.speaker,
            self._room,
            self._models,
            self._settings,
            self._tasks,
            lead_in=list(self._recent)[:-1],
            voiced_windows=self._voiced_in_a_row,
            age_windows=max(self._voiced_in_a_row, self._audible_in_a_row),
        )

    async def _check_mute(self) -> None:
        """Someone who is muted must not stop her either. The answer can be slow, so listening does not wait for it."""
        status = await self._room.host.owner.status()
        self._muted = self.speaker.author.key in status.muted
        self._checking_mute = False

    def _is_her_echo(self) -> bool:
        floor = self._room.floor
        if not floor.may_echo:
            return False
        heard = np.concatenate(list(self._recent)[-_ECHO_WINDOWS:])
        return self.speaker.echo_path.explains(heard, floor.her_sound(), self._clock.now())
