"""What can be done with a sandbox: she hears lines, and takes a turn only when asked to."""

import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import anyio
import attrs

from bea._contract.clock import Signal
from bea._contract.errors import BeaError, BudgetError
from bea._contract.events import PUBLIC, Event, new_id, platform_of
from bea._contract.perception import Perception
from bea._core.models.budget import RAISE_THE_CAP
from bea._core.sandbox.models import Loan
from bea._core.sandbox.skills import STAGE, Platform
from bea.llm import ToolCall

if TYPE_CHECKING:
    from bea._core.host.engine import Engine
    from bea._core.host.host import Host

_MAX_TURNS = 4  # the result of a timed tool starts another turn, which may call it again
_LOOK_SECONDS = 0.25
_FLUSH_SECONDS = 5.0


@attrs.frozen
class Rehearsal:
    """What came of a turn in a sandbox.

    Attributes:
        events: all that it journalled, with the turns that its timed tools started.
        failure: why the turn failed although the model responded, or "".
        first_word_seconds: None if she said nothing.
    """

    events: tuple[Event, ...]
    failure: str
    first_word_seconds: float | None

    @property
    def said(self) -> list[Event]:
        """Her speech and messages. Speech on the stage has the conversation `stdio:main`."""
        lines = [event for event in self.events if event.type in ("speech", "message") and not event.notice]
        return [attrs.evolve(line, conversation=line.conversation or STAGE) for line in lines]


class Sandbox:
    """A throwaway Bea, from `Owner.sandbox`. `stdio:main` is its stage; every other conversation is written.

    Attributes:
        host: the way into it, as a skill's host is into the real one.
        events: all that has happened in it, passing events too.
    """

    def __init__(self, engine: "Engine", host: "Host", platform: Platform, loan: Loan) -> None:
        self.host = host
        self.events: list[Event] = []
        self._engine = engine
        self._platform = platform
        self._loan = loan
        self._changed = Signal()
        self._turns_left = 0
        self._answering = STAGE
        engine.schedule.held = True
        engine.journal.listen(self._notice)

    @property
    def model_responded(self) -> bool:
        """Whether the latest call to a model got a response. After a failure, False means that the model is down."""
        return self._loan.responded

    async def hear(self, line: Perception) -> bool:
        """Let her perceive a line, which waits for her next turn. True if it is addressed to her."""
        self._platform.names.add(platform_of(line.conversation))
        self._answering = line.conversation
        return any(event.is_pending for event in await self.host.perceive(line))

    async def take_turn(self) -> Rehearsal:
        """Let her deal with what she has heard. Raises BeaError if the model is down or the budget is spent."""
        self.check_budget()
        start, began = len(self.events), self.host.clock.now()
        self._platform.first_word_at = None
        self._loan.responded = False
        await self._run_turns()
        if any(event.type == "turn" and event.outcome == "over budget" for event in self.events[start:]):
            raise BudgetError(f"Today's budget is spent. {RAISE_THE_CAP}")  # or it would pass for her silence
        failure = self._engine.mind.failure
        if failure and not self._loan.responded:
            raise BeaError(self.host.redact(str(failure)))
        first_word_at = self._platform.first_word_at
        return Rehearsal(
            tuple(event for event in self.events[start:] if event.seq),
            self.host.redact(str(failure)) if failure else "",
            None if first_word_at is None else first_word_at - began,
        )

    async def give_turn(self, answer: str) -> None:
        """A turn with no model call, in which she says this where the last line was heard. "" is silence."""
        if not answer:
            name, arguments = "stay_silent", {}
        elif self._answering == STAGE:
            name, arguments = "speak", {"mood": "neutral", "message": answer}
        else:
            name, arguments = "send_message", {"conversation": self._answering, "text": answer}
        self._loan.given = (ToolCall(f"call_{new_id()}", name, json.dumps(arguments, ensure_ascii=False)),)
        try:
            await self._run_turns()
        finally:
            self._loan.given = None
        if failure := self._engine.mind.failure:
            raise BeaError(self.host.redact(str(failure)))

    async def give_recap(self, text: str) -> None:
        """Make this her summary of what has left the window."""
        recap = Event("recap", text, data={"since": 0, "through": 0, "previous": None}, audience=PUBLIC)
        self._engine.window.add_recaps(await self._engine.journal.append(recap))

    async def write_recap(self) -> str:
        """Fold the whole window into recaps now, and return them. Raises BeaError."""
        self.check_budget()
        engine = self._engine
        await engine.handoff._hand_off(await self.host.journal.latest_seq(), await engine.pools.window_tokens())
        return "\n".join(recap.text for recap in engine.window.recaps.values())

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait until it is true. Raises the cause if the sandbox breaks down first."""
        while not condition():
            if self._engine._failure:
                raise self._engine._failure
            with anyio.move_on_after(_LOOK_SECONDS):
                await self._changed.wait()

    def check_budget(self) -> None:
        """Raises BudgetError if the real Bea's budget is spent."""
        if not self._loan.budget.allows("owner"):
            raise BudgetError(f"Today's budget is spent. {RAISE_THE_CAP}")

    async def _run_turns(self) -> None:
        engine = self._engine
        self._turns_left = _MAX_TURNS
        engine.schedule.held = False
        engine.journal.publish(Event("sandbox.released"))  # any event makes the mind look at its schedule
        try:
            await self.until(self._is_at_rest)
        finally:
            engine.schedule.held = True
        await engine.journal.append()  # so that what was posted, such as the cost, is committed
        await engine.sink.flush(_FLUSH_SECONDS)

    def _is_at_rest(self) -> bool:
        engine = self._engine
        return not (engine.mind.turn or engine.lanes.actions or engine.schedule.next(lambda audience: True))

    def _notice(self, events: Sequence[Event]) -> None:
        self.events += events
        for event in events:
            if event.type == "cost":
                self._loan.charge(event)
            elif event.type == "idle":
                self._turns_left -= 1
                if self._engine.mind.failure or self._turns_left <= 0:
                    self._engine.schedule.held = True
        self._changed.ring()
