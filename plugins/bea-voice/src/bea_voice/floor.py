"""Who has the floor. All rooms on air share one, as they share her speech; each private conversation has its own."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import attrs
from anyio.abc import TaskGroup

import bea
from bea_voice.audio import Samples, silence
from bea_voice.speaking.performance import Performance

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


class Floor:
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
        self._past: deque[tuple[float, str]] = deque(maxlen=4)
        self._last_sound = silence(0)
        self._cut_turn = ""
        self.performance: Performance | None = None
        self.awaiting: Timing | None = None
        self.quiet_since = host.clock.now()

    @property
    def is_hers(self) -> bool:
        return self.performance is not None and self.performance.begun

    @property
    def is_quiet(self) -> bool:
        return not self._claims and self.performance is None

    @property
    def may_echo(self) -> bool:
        ended = self._past[-1][0] if self._past else -math.inf
        return self.is_hers or self._host.clock.now() - ended < _ECHO_SECONDS

    def her_sound(self) -> Samples:
        return self.performance.sound(_ECHO_SECONDS + 0.3) if self.performance and self.is_hers else self._last_sound

    def her_words(self, since: float) -> str:
        lines = [text for ended, text in self._past if ended > since - _ECHO_SECONDS]
        return " ".join([*lines, self.performance.voiced if self.performance else ""])

    # People

    def claim(self, turn: object) -> None:
        """Someone is in the middle of a turn, so she does not begin a line."""
        self._claims.add(turn)

    def release(self, turn: object) -> None:
        self._claims.discard(turn)
        self.duck(turn, False)
        self._cut_turn, self.quiet_since = "", self._host.clock.now()
        self._freed.ring()

    def duck(self, turn: object, lowered: bool) -> None:
        (self._ducking.add if lowered else self._ducking.discard)(turn)
        if self.performance:
            self.performance.set_gain(self._duck_gain if self._ducking else 1.0)

    def cut_her_off(self) -> None:
        if self.performance and not (line := self.performance.utterance).cancelled:
            self._cut_turn = line.turn
            self._stop(line)

    # She

    async def until_free(self) -> None:
        with self._host.clock.move_on_after(_YIELD_SECONDS):  # or a lively call would never let her in
            while self._claims:
                await self._freed.wait()

    @contextmanager
    def performing(self, performance: Performance) -> Iterator[None]:
        if self._cut_turn and performance.utterance.turn == self._cut_turn:
            performance.utterance.cancel()  # it was queued behind the line that was cut off
        self.performance = performance
        try:
            yield
        finally:
            self.quiet_since = self._host.clock.now()
            if performance.begun:
                self._past.append((self.quiet_since, performance.voiced))
                self._last_sound = self.her_sound()
            self.performance = None

    def note_answer(self, utterance: bea.Utterance, engine: str, stages: dict[str, float]) -> None:
        timing, self.awaiting = self.awaiting, None
        if timing and utterance.turn and stages["first_audio"] - timing.speech_ended < _ANSWER_SECONDS:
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
