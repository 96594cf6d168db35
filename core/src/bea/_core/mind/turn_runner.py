"""One turn, from its first frame to its record."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

import anyio

from bea._contract.events import MIXED, PUBLIC, Event, Trust, new_id
from bea._contract.turn import Turn, View
from bea._core.mind.answers import Answers, is_from_a_person
from bea._core.mind.core_tools import CORE_TOOL_NAMES
from bea._core.mind.delivered import Delivered
from bea._core.mind.faculties import Faculties
from bea._core.mind.hold import Hold
from bea._core.mind.reply_targets import Scene
from bea._core.mind.step import Material, Step
from bea._core.mind.tool_runner import Actor
from bea._core.mind.turn_input import Reading
from bea._core.models.budget import Purpose
from bea._core.models.pools import Answer
from bea._core.window.window import show_recap

Ending = Literal["interrupted", "suspended", "withdrawn"]
"""interrupted: someone stopped her, and the turn is over. withdrawn: its lines get another turn.
suspended: only those that she has not dealt with do."""


class Deliberation:
    def __init__(
        self, faculties: Faculties, view: View, hold: Hold | None, past: Callable[[], tuple[int, bool]]
    ) -> None:
        """`past` gives the last perception's seq, and whether the journal holds anything private."""
        self.id = new_id()
        self.view = view
        self.reading = Reading(faculties, view, self.id)
        self.hold = hold
        self.step: Step | None = None
        self.reached = False
        self.finished = False
        self.is_concluded = False
        """It ran to its own end: nothing stopped it, and no model failed."""
        self.hopeless: list[Event] = []
        """People's lines that all of the turn's steps brought no answer to."""
        self._parts = faculties
        self._past = past
        self._began = faculties.clock.now()
        self._scope = anyio.CancelScope()
        self._ending: Ending | None = None
        self._steps = 0
        self._delivered = Delivered()
        self._answers = Answers()
        self._has_started_action = False

    def stop(self, ending: Ending) -> None:
        self._ending = self._ending or ending
        self._scope.cancel()

    async def run(self) -> None:
        """Raises BeaError if it could not be finished; then the caller decides what becomes of its lines."""
        self._parts.pools.begin_turn()
        try:
            with self._scope:
                await self._deliberate()
        finally:
            if self.step:
                self.step.break_off()
                self.reached |= any(act.reached for act in self.step.acts)
                await self._commit(self.step)
        if not self.finished:
            await self._end_early()

    async def finish(self, outcome: str) -> None:
        await self._end(outcome, self.reading.owed)

    async def fail(self) -> None:
        """Record what she did before it broke off. Only the lines whose answer was complete are settled."""
        if any(block.event.type == "step" for block in self.reading.blocks):
            await self._end("failed", [line for line in self.reading.owed if line.seq in self._answers.complete])

    @property
    def unanswered(self) -> list[Event]:
        return [line for line in self.reading.owed if line.seq not in self._answers.complete]

    async def _end(self, outcome: str, settled: Sequence[Event], step: Step | None = None) -> None:
        record = self._record(outcome, settled)
        if step:
            await self._commit(step, record, last=True)
        else:
            await self.reading.commit([record])
        self.reading.settled = {line.seq for line in settled}
        self.finished = True

    async def _end_early(self) -> None:
        if self._ending == "interrupted" and not self._is_held:
            await self.finish("interrupted")
        elif self._ending == "suspended" and self._answers.dealt_with:
            await self._end("interrupted", [line for line in self.reading.owed if line.seq in self._answers.dealt_with])
        is_over = self.finished and not self.reading.owed
        self.reading.put_back(owed=not is_over, wakes=not is_over)

    @property
    def _is_held(self) -> bool:
        return self.hold is not None and self.hold.line is None

    async def _deliberate(self) -> None:
        parts = self._parts
        while True:
            context = (await parts.pools.limits("mind")).tokens
            held = self.hold.draft if self.hold and not self._steps else None
            fresh = await self.reading.take_frame(context, self._past()[0], held)
            if not self.reading.blocks:
                return
            if any(line.author and line.is_addressed for line in fresh):
                self.reached = False
                self._delivered = Delivered()
            self._steps += 1
            step = self.step = await self._prepare(context)
            answer = await parts.pools.complete("mind", step, self._purpose, self.id)
            await self._released()
            await step.carry_out(answer, partial(self._commit, step))
            self.reached |= any(act.reached for act in step.acts)
            self._has_started_action |= any(act.started for act in step.acts)
            self._note_answers(step, answer)
            unanswered = self._owes_answer
            unfinished = any(act.failed or act.needs_reading or (act.started and unanswered) for act in step.acts)
            goes_on = unfinished or parts.schedule.has_input_for_turn(self.view.takes)
            if goes_on and self._steps < parts.config.core.consciousness.burst_steps:
                await self._commit(step, last=True)
            else:
                await self._conclude(step, fresh, out_of_steps=unfinished)
                return

    async def _conclude(self, step: Step, fresh: Sequence[Event], *, out_of_steps: bool) -> None:
        """Lines that she has not dealt with stay owed."""
        owed = self.reading.owed
        left = self._answers.overlooked(owed)
        if out_of_steps and not self._has_started_action:  # an action's result will bring her back to them
            left = [line for line in owed if is_from_a_person(line) and line.seq not in self._answers.dealt_with]
            # One that came in at the last step has not had a turn's worth of tries.
            late = {line.seq for line in fresh} if self._steps > 1 else set()
            self.hopeless = [line for line in left if line.seq not in late]
        left_seqs = {line.seq for line in left}
        outcome = "failed" if self.hopeless else "answered" if self.reached else "silent"
        await self._end(outcome, [line for line in owed if line.seq not in left_seqs], step)
        self.is_concluded = True

    async def _prepare(self, context: int) -> Step:
        parts, view, lines = self._parts, self.view, self.reading.lines
        scene = Scene.of(lines, view, await parts.sink.directory())
        turn = Turn(
            self.id,
            self._audience,
            view.conversation or (lines[0].conversation if lines else "bea:self"),
            tuple(lines),
            min((line.trust for line in self.reading.addressed), default=Trust.GUEST),
            min(2000, context // 16),
            parts.window.start,
            view,
        )
        if self._steps == 1 and not self._is_held:
            conversations = list(dict.fromkeys(line.conversation for line in self.reading.addressed))
            parts.journal.publish(
                Event("thinking", data={"conversations": conversations}, audience=turn.audience, turn=self.id)
            )
        briefing = await parts.prompter.briefing(turn, scene.answer_by, public=view.conversation is None)
        recaps = await self._recaps_left_out(lines, context)
        own_recap = await parts.window.recap(view.conversation) if view.conversation else None
        tools = await parts.toolbox.gather(CORE_TOOL_NAMES)
        waiting = tuple(line for line in lines if line.seq not in self._answers.dealt_with)
        rules = await parts.prompter.rules()
        half_answered = tuple(filter(self._answers.is_half_answered, self.reading.addressed))
        latest = self.reading.parts
        material = Material(rules, briefing, own_recap, latest, waiting, self._owes_answer, recaps, half_answered)
        actor = Actor(parts, turn, view, scene, tools, min(context // 6, 8000), self._delivered)
        return Step(actor, material, self._released)

    @property
    def _owes_answer(self) -> bool:
        waiting = (line for line in self.reading.addressed if line.seq not in self._answers.dealt_with)
        return bool(self._answers.wordless) or (not self.reached and any(line.author for line in waiting))

    async def _recaps_left_out(self, lines: Sequence[Event], context: int) -> dict[str, str]:
        """Under `shared`, someone who returns after long has a recap that no longer opens the window."""
        window = self._parts.window
        if self.view.strict or not window.through:
            return {}
        opening = {recap.audience for recap in window.opening_recaps(self.view, context // 24)}
        wanted = [key for key in dict.fromkeys(line.audience for line in lines) if key not in {PUBLIC, *opening}]
        recaps = [await window.recap(audience) for audience in wanted[:3]]
        return {recap.audience: show_recap(recap, context // 24) for recap in recaps if recap and recap.text}

    @property
    def _audience(self) -> str:
        if self.view.strict:
            return self.view.conversation or PUBLIC
        # Any briefing or tool may bring private text into view, as soon as there is some.
        return MIXED if self._past()[1] or any(line.audience != PUBLIC for line in self.reading.lines) else PUBLIC

    @property
    def _purpose(self) -> Purpose:
        levels = [line.trust for line in self.reading.owed or self.reading.addressed]
        return "owner" if Trust.OWNER in levels else "addressed" if levels else "ambient"

    async def _released(self) -> None:
        if self.hold:
            await self.hold.decided.wait()
            if self.hold.line is None:
                await anyio.sleep_forever()  # dropping it has stopped the turn

    def _note_answers(self, step: Step, answer: Answer) -> None:
        scene = step.actor.scene
        reached = {act.event.conversation for act in step.acts if act.event.type == "message"}
        if any(act.event.type == "speech" for act in step.acts):
            reached |= {key for key, tool in scene.answer_by.items() if tool == "speak"}
            reached |= {line.conversation for line in self.reading.addressed} if not reached else set()
        reacted_in = {act.event.conversation for act in step.acts if act.event.type == "reaction"}
        covers_all = any(act.answers_everyone for act in step.acts)
        answered = [line for line in self.reading.lines if covers_all or line.conversation in reached | reacted_in]
        more_follows = any(act.needs_reading or (act.failed and act.reached) for act in step.acts)
        self._answers.note_step(answered, step.lines_left_wordless(answer), more_follows=more_follows)
        for conversation in reached:
            lines = [line for line in self.reading.addressed if line.conversation == conversation]
            bots = [
                line
                for line in self.reading.lines
                if line.conversation == conversation and line.author and line.author.bot
            ]
            authors = [line.author for line in lines or bots if line.author]
            self._parts.threads.answered(conversation, authors, self._parts.clock.now())

    async def _commit(self, step: Step, *more: Event, last: bool = False) -> None:
        """Timed calls start with the step's last commit, so that those of one lane run as one action."""
        lanes = self._parts.lanes
        timed = list(step.actor.timed.items()) if last or self._scope.cancel_called else []
        events, step.staged = [*step.staged, *(lanes.record(*each) for each in timed), *more], []
        committed: list[Event] = []
        try:
            committed = await self.reading.commit(events) if events else []
        finally:
            records = {event.id: event for event in committed if event.type == "speech"}
            for speech in step.streams.speeches.values():
                if speech.begun and any(event.id == speech.utterance.id for event in events):
                    self._parts.sink.playback.finish(speech.utterance, records.get(speech.utterance.id))
        for (lane, calls), record in zip(timed, (e for e in committed if e.type == "action"), strict=True):
            del step.actor.timed[lane]
            lanes.start(lane, calls, record)

    def _record(self, outcome: str, settled: Sequence[Event]) -> Event:
        data = {
            "outcome": outcome,
            "settles": [line.seq for line in settled],
            "steps": self._steps,
            "seconds": self._parts.clock.now() - self._began,
        }
        return Event("turn", data=data, audience=self.view.conversation or PUBLIC)
