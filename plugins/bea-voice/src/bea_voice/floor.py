"""Who has the floor. All rooms on air share one, as they share her speech; each private conversation has its own."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

import attrs
from anyio.abc import TaskGroup

import bea
from bea_voice.audio import Samples, silence

_YIELD_SECONDS = 6.0
_ANSWER_SECONDS = 30.0
_ECHO_SECONDS = 1.0
"""The longest way back, through a call and someone's loudspeakers."""


@attrs.frozen
class Timing:
    """When each stage of hearing a line was over."""

    conversation: str
    speech_ended: float
    stages: dict[str, float]


@attrs.frozen
class _PastLine:
    """A line that she has said, kept to recognize its echo."""

    ended: float
    text: str


@attrs.define
class _Answered:
    """Her last turn that answered a spoken line, and when she last spoke in it."""

    conversation: str = ""
    turn: str = ""
    ended: float = -math.inf


class PlayingLine(Protocol):
    """The line that she is saying, as far as turn-taking needs to know it."""

    utterance: bea.Utterance

    @property
    def begun(self) -> bool: ...

    @property
    def voiced(self) -> str: ...

    def sound(self, seconds: float) -> Samples: ...

    def set_gain(self, gain: float) -> None: ...


class Floor:
    """This keeps track of whose turn it is to speak, hers or a person's.

    Attributes:
        playback: the line that she is saying, or is about to say.
        awaiting: the timing of the last line that she heard, until she answers it.
        changed: rings when she begins a line, and when one of the rooms closes.
    """

    def __init__(
        self, host: bea.Host, tasks: TaskGroup, duck_gain: float, stop: Callable[[bea.Utterance], None]
    ) -> None:
        self._host = host
        self._tasks = tasks
        self._duck_gain = duck_gain
        self._stop = stop
        self._claims: set[object] = set()
        self._ducking: set[object] = set()
        self._freed = bea.Signal()
        self._past: deque[_PastLine] = deque(maxlen=4)
        self._last_sound = silence(0)
        self._cut_turn = ""
        self._answered = _Answered()
        self.playback: PlayingLine | None = None
        self.awaiting: Timing | None = None
        self.quiet_since = host.clock.now()
        self.changed = bea.Signal()

    @property
    def is_hers(self) -> bool:
        return self.playback is not None and self.playback.begun

    @property
    def is_quiet(self) -> bool:
        return not self._claims and self.playback is None

    @property
    def may_echo(self) -> bool:
        ended = self._past[-1].ended if self._past else -math.inf
        return self.is_hers or self._host.clock.now() - ended < _ECHO_SECONDS

    def her_sound(self) -> Samples:
        """Give what she played last, to compare with what a microphone hears."""
        return self.playback.sound(_ECHO_SECONDS + 0.3) if self.playback and self.is_hers else self._last_sound

    def her_words(self, since: float) -> str:
        """Give the words of hers that may have echoed since that time."""
        lines = [line.text for line in self._past if line.ended > since - _ECHO_SECONDS]
        return " ".join([*lines, self.playback.voiced if self.playback else ""])

    def seconds_since_answer(self, conversation: str) -> float:
        """Since she finished answering what was said there. It is 0 while she is at it."""
        if conversation != self._answered.conversation:
            return math.inf
        if self.playback and self.playback.utterance.turn == self._answered.turn:
            return 0.0
        return self._host.clock.now() - self._answered.ended

    # People

    def claim(self, turn: object) -> None:
        """Someone is in the middle of a turn, so she does not begin a line."""
        self._claims.add(turn)

    def release(self, turn: object) -> None:
        self._claims.discard(turn)
        self.duck(turn, lowered=False)
        self._cut_turn = ""
        self.quiet_since = self._host.clock.now()
        self._freed.ring()

    def duck(self, turn: object, *, lowered: bool) -> None:
        """Her voice is lowered for as long as any person's turn asks for that."""
        if lowered:
            self._ducking.add(turn)
        else:
            self._ducking.discard(turn)
        if self.playback:
            self.playback.set_gain(self._duck_gain if self._ducking else 1.0)

    def cut_her_off(self) -> None:
        if self.playback and not self.playback.utterance.cancelled:
            self._cut_turn = self.playback.utterance.turn
            self._stop(self.playback.utterance)

    # She

    async def until_free(self) -> None:
        with self._host.clock.move_on_after(_YIELD_SECONDS):  # or a lively call would never let her in
            while self._claims:
                await self._freed.wait()

    @contextmanager
    def playing(self, playback: PlayingLine) -> Iterator[None]:
        if self._cut_turn and playback.utterance.turn == self._cut_turn:
            playback.utterance.cancel()  # it was queued behind the line that was cut off
        self.playback = playback
        self.changed.ring()
        try:
            yield
        finally:
            self.quiet_since = self._host.clock.now()
            if playback.utterance.turn == self._answered.turn:
                self._answered.ended = self.quiet_since
            if playback.begun:
                self._past.append(_PastLine(self.quiet_since, playback.voiced))
                self._last_sound = self.her_sound()
            self.playback = None

    def note_written_answer(self, utterance: bea.Utterance) -> None:
        """With nowhere to play, her answer is read."""
        timing, self.awaiting = self.awaiting, None
        if timing and utterance.turn:
            self._answered = _Answered(timing.conversation, utterance.turn, self._host.clock.now())

    def note_answer(self, utterance: bea.Utterance, engine: str, stages: dict[str, float]) -> None:
        """If this utterance answers a spoken line, journal how long each stage took."""
        timing, self.awaiting = self.awaiting, None
        if not (timing and utterance.turn) or stages["first_audio"] - timing.speech_ended >= _ANSWER_SECONDS:
            return
        self._answered = _Answered(timing.conversation, utterance.turn)
        spans = {name: round(1000 * (at - timing.speech_ended)) for name, at in (timing.stages | stages).items()}
        event = bea.Event(
            "voice.timing",
            ", ".join(f"{name.replace('_', ' ')} {span} ms" for name, span in spans.items()),
            data={**spans, "engine": engine},
            conversation=timing.conversation,
            audience=utterance.audience,
            turn=utterance.turn,
        )
        self._tasks.start_soon(self._host.record, event)
