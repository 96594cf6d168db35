"""Bounding one call to a model by what a person will wait, while a slow model that makes progress goes on."""

import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import anyio
import attrs

from bea._contract.clock import Clock
from bea._core.models.review import NoAnswerError
from bea.llm import CallDelta, Model, ModelError, OnDelta, OnText, Reply, Request, _progress_listener

T = TypeVar("T")
_SHOW_WAIT_SECONDS = 10.0
_OPENING_EVENTS = 6  # a stream may open with a few events and then fail, before the model has written anything
_WHOLE_CALL_SECONDS = 1800.0
_LEAST_REPLY_TOKENS = 4096  # a provider may add room for reasoning to a small cap
_CHARACTERS_PER_TOKEN = 64  # far more than any token has, so that only a server that ignores the cap is stopped


@attrs.frozen
class TimeLimits:
    """For one call, in seconds.

    Attributes:
        silence: how long the model may give no sign of life.
        writing: how long one answer may take from its first piece.
        rest: how long a model that ran out of either is passed over. None is as for any outage.
    """

    silence: float
    writing: float
    rest: float | None = None


class CallTimer:
    """Ends one call that takes too long.

    `on_wait` hears the seconds of silence now and then, and 0 when a wait that it heard of ends.
    """

    def __init__(self, clock: Clock, limits: TimeLimits, max_tokens: int, on_wait: Callable[[float], None]) -> None:
        self.written = 0
        """Characters so far, roughly."""
        self._clock = clock
        self._limits = limits
        self._on_wait = on_wait
        self._most_written = max(max_tokens, _LEAST_REPLY_TOKENS) * _CHARACTERS_PER_TOKEN
        self._began = self._last_sign = clock.now()
        self._writing_since = math.inf
        self._is_delivering = False
        self._is_wait_shown = False

    @property
    def has_begun(self) -> bool:
        return self.written >= _OPENING_EVENTS

    async def run(self, work: Callable[[], Awaitable[T]]) -> T:
        """Raises ModelError if time runs out."""
        results: list[T] = []
        errors: list[Exception] = []

        async def do_work() -> None:
            _progress_listener.set(self._note_unseen_piece)
            try:
                results.append(await work())
            except Exception as error:  # kept from the task group, which would wrap it
                errors.append(error)
            tasks.cancel_scope.cancel()

        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(do_work)
                errors.append(await self._until_overdue())
                tasks.cancel_scope.cancel()
        finally:
            self._end_wait()
        if results:
            return results[0]
        raise errors[0]

    def note_progress(self) -> None:
        """It is at work, though it writes nothing yet."""
        self._last_sign = self._clock.now()
        self._end_wait()

    def begin_answer(self) -> None:
        self._writing_since = math.inf
        self.note_progress()

    @contextmanager
    def delivering(self, piece: str) -> Iterator[None]:
        """The time that the engine takes over a piece, as in a held turn, is not the model's silence."""
        self._note_written(len(piece))
        self._is_delivering = True
        try:
            yield
        finally:
            self._is_delivering = False
            self.note_progress()

    def _note_unseen_piece(self) -> None:
        self._note_written(1)

    def _note_written(self, characters: int) -> None:
        self.note_progress()
        self._writing_since = min(self._writing_since, self._last_sign)
        self.written += characters
        if self.written > self._most_written:
            raise NoAnswerError("Its reply was too large to deliver. Check that the server obeys max_tokens.")

    async def _until_overdue(self) -> ModelError:
        limits = self._limits
        while True:
            now = self._clock.now()
            silence = 0.0 if self._is_delivering else now - self._last_sign
            if silence >= limits.silence:
                return ModelError("outage", f"It gave no answer in {limits.silence:g} s.", retry_after=limits.rest)
            if now - self._writing_since >= limits.writing or now - self._began >= _WHOLE_CALL_SECONDS:
                complaint = f"It had not finished its answer after {now - self._began:.0f} s."
                return ModelError("outage", complaint, retry_after=limits.rest)
            if silence >= _SHOW_WAIT_SECONDS:
                self._is_wait_shown = True
                self._on_wait(silence)
            await self._clock.sleep(max(0.01, min(_SHOW_WAIT_SECONDS, limits.silence - silence)))

    def _end_wait(self) -> None:
        if self._is_wait_shown:
            self._is_wait_shown = False
            self._on_wait(0.0)


class TimedModel(Model):
    """Tells the timer of each piece. A step in plain chat asks for several answers, and each gets its own time."""

    def __init__(self, model: Model, timer: CallTimer) -> None:
        self._model = model
        self._timer = timer

    async def complete(self, request: Request, on_delta: OnDelta) -> Reply:
        self._timer.begin_answer()

        async def pass_on(delta: CallDelta) -> None:
            with self._timer.delivering(delta.arguments):
                await on_delta(delta)

        return await self._model.complete(request, pass_on)

    async def write(self, request: Request, on_text: OnText) -> Reply:
        self._timer.begin_answer()

        async def pass_on(text: str) -> None:
            with self._timer.delivering(text):
                await on_text(text)

        return await self._model.write(request, pass_on)
