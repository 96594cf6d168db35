"""Writing what a turn did into the journal, which is what sets delivery and timed tools going."""

from collections.abc import Sequence

import attrs

from bea._contract.clock import Clock
from bea._contract.events import PUBLIC, Event, Outcome
from bea._core.expression.playback import Playback
from bea._core.journal.journal import Journal
from bea._core.mind.lanes import Lanes
from bea._core.mind.running_turn import RunningTurn
from bea._core.mind.step import Step
from bea._core.window.step_block import CALL_EVENTS, StepBlock
from bea._core.window.window import Window


class Recorder:
    """Each of its methods is one transaction, so a crash cannot part an answer from the line that it settles."""

    def __init__(self, journal: Journal, window: Window, lanes: Lanes, playback: Playback, clock: Clock) -> None:
        self._journal = journal
        self._window = window
        self._lanes = lanes
        self._playback = playback
        self._clock = clock

    async def record_so_far(self, turn: RunningTurn, step: Step) -> None:
        """What the step has done. Its timed calls wait for its end, so that those of one lane run as one action."""
        await self._commit_step(turn, step, starts_actions=turn.scope.cancel_called)

    async def record_step(self, turn: RunningTurn, step: Step) -> None:
        """The rest of a step that is over."""
        await self._commit_step(turn, step, starts_actions=True)

    async def record_end(
        self, turn: RunningTurn, outcome: Outcome, settled: Sequence[Event], last_step: Step | None = None
    ) -> None:
        """The turn is over, and those lines are no longer owed."""
        data = {
            "outcome": outcome,
            "settles": [line.seq for line in settled],
            "steps": turn.step_count,
            "seconds": self._clock.now() - turn.began,
        }
        if turn.first_word_at:
            data["first_word"] = round(turn.first_word_at - turn.began, 3)
        end = Event("turn", data=data, audience=turn.view.conversation or PUBLIC)
        if last_step:
            await self._commit_step(turn, last_step, end, starts_actions=True)
        else:
            await self._commit(turn, [end])
        turn.input.settled = {line.seq for line in settled}
        turn.is_recorded = True

    async def _commit_step(self, turn: RunningTurn, step: Step, *more: Event, starts_actions: bool) -> None:
        timed = dict(step.scope.timed_calls) if starts_actions else {}
        actions = [self._lanes.action_event(lane, calls) for lane, calls in timed.items()]
        events = [*step.take_events(), *actions, *more]
        committed: list[Event] = []
        try:
            if events:
                committed = await self._commit(turn, events, step)
        finally:
            self._finish_speech(step, events, committed)
        stored_actions = [event for event in committed if event.type == "action"]
        for (lane, calls), action in zip(timed.items(), stored_actions, strict=True):
            del step.scope.timed_calls[lane]
            self._lanes.start(lane, calls, action)

    def _finish_speech(self, step: Step, attempted: Sequence[Event], committed: Sequence[Event]) -> None:
        """The outlets must hear that a line is complete, even if it could not be stored."""
        attempted_ids = {event.id for event in attempted}
        stored = {event.id: event for event in committed if event.type == "speech"}
        for utterance in step.begun_utterances:
            if utterance.id in attempted_ids:
                self._playback.finish(utterance, stored.get(utterance.id))

    async def _commit(self, turn: RunningTurn, events: Sequence[Event], step: Step | None = None) -> list[Event]:
        """Journal the events, after the frame if they answer it, and add them to the window."""
        frame = turn.input.draft if any(event.type == "step" for event in events) else None
        if frame:
            events = [frame.to_journal(), *events]
        events = [attrs.evolve(event, turn=turn.id) for event in events]
        attached = {
            place: step.attachments_of(each) for place, each in enumerate(events) if step and step.attachments_of(each)
        }
        committed = await self._journal.append_shielded(*events, attached=attached)
        for event in committed:
            if frame and event.type == "frame":
                frame.event = event
                turn.input.keep_draft()
                self._window.blocks.append(frame)
            elif event.type == "step":
                block = StepBlock(event, [])
                turn.input.blocks.append(block)
                self._window.blocks.append(block)
            elif event.type in CALL_EVENTS:
                step_block = turn.input.blocks[-1]
                step_block.members.append(event)
                step_block.changed()
        return committed
