"""One more go at a past turn. Its steps exist only in memory."""

import json
from collections.abc import Mapping
from typing import Any

import attrs

from bea._contract.clock import Clock
from bea._contract.errors import ToolError
from bea._contract.events import FAILED_CALL, Event, RecordedCall, new_id
from bea._contract.moods import mood_named
from bea._core.config.secrets import Secrets
from bea._core.mind.core_tools import CORE_TOOL_NAMES, TOOLS_WITH_WORDS
from bea._core.mind.replay.rebuilding import Rebuilder, Rebuilt
from bea._core.mind.replay.record import PastTurn
from bea._core.mind.tool_runner import parse_arguments
from bea._core.models.job import Answer
from bea._core.models.member import Limits
from bea._core.models.pools import Pools
from bea._core.text.clean import without_own_name
from bea._core.window.frame_block import FrameBlock
from bea._core.window.recipe import Recipe
from bea._core.window.step_block import StepBlock
from bea.llm import CallDelta, Request, ToolCall

_MAX_CALLS = 256


class Retake:
    """The pool's Job. Where she makes a call that she made then, she gets the result that she got then.

    Attributes:
        id: it marks the costs in the journal.
        is_unfinished: she made a call that has no result on record.
    """

    reached_someone = False

    def __init__(
        self, turn: PastTurn, start: Rebuilt, rebuilder: Rebuilder, secrets: Secrets, clock: Clock, *, same_model: bool
    ) -> None:
        self._turn = turn
        self._state = start
        self._rebuilder = rebuilder
        self._secrets = secrets
        self._clock = clock
        self._same_model = same_model
        self._unused_results = [event for step in turn._steps for event in step.members if event.type == "call"]
        self._is_first_attempt = True
        self._began = clock.now()
        self.id = f"replay-{new_id()}"
        self.calls: list[RecordedCall] = []
        self.model = ""
        self.first_word_seconds: float | None = None
        self.is_unfinished = False

    async def get_ready(self, limits: Limits) -> None:
        await self._rebuilder.load_images(self._state.turn)

    def request(self, limits: Limits) -> tuple[Request, int]:
        """The same model gets the same limits, which had been learnt from its earlier answers."""
        if self._same_model and self._is_first_attempt:
            limits = self._state.limits
        self._is_first_attempt = False
        built = self._state.build(limits)
        return built.request, built.tokens

    async def on_delta(self, delta: CallDelta) -> None:
        self._note_call(delta.name)

    async def run(self, pools: Pools, spec: str, most_steps: int) -> None:
        """Raises NoModelError or BudgetError."""
        for number in range(1, most_steps + 1):
            self._is_first_attempt = True
            answer = await pools.complete("mind", self, "background", self.id, spec)
            self.model = answer.spec
            has_to_read = self._add_step(answer)
            has_new_lines = await self._move_to_step(number)
            if self.is_unfinished or not (has_to_read or has_new_lines):
                return

    def _add_step(self, answer: Answer) -> bool:
        """Whether it brought something that she must read before the turn ends."""
        reply = answer.reply
        calls = [attrs.evolve(call, id=call.id or f"call_{new_id()}") for call in reply.calls[:_MAX_CALLS]]
        opaque_by_call = {call.id: call.opaque for call in calls if call.opaque}
        data = {"model": answer.spec, "opaque": reply.opaque, "call_opaque": opaque_by_call}
        step = Event("step", data=data, audience=self._turn.audience, turn=self._turn.id)
        events = [self._carry_out(call) for call in calls]
        self._state.turn.blocks.append(StepBlock(step, events))
        results = [event for event in events if event.type == "call" and event.call.name != "stay_silent"]
        only_started = all(event.text == "started" for event in results)
        return bool(results) and not (only_started and self._has_answered)

    def _carry_out(self, call: ToolCall) -> Event:
        self._note_call(call.name)
        try:
            arguments = self._tidy(call.name, parse_arguments(self._secrets.redact(call.arguments)))
            result = self._result_of(call.name, arguments)
        except ToolError as error:
            arguments = {}
            result = Event("call", f"{FAILED_CALL}{error}")
        self.calls.append(RecordedCall(name=call.name, arguments=arguments, result=result.text if result else ""))
        event = result or Event("call")
        data = {**event.data, "call": {"id": call.id, "name": call.name, "arguments": arguments}}
        event = attrs.evolve(event, data=data, audience=self._turn.audience, turn=self._turn.id)
        return event if result else _as_delivered(event, arguments)

    def _tidy(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """As her own calls are journalled, so that then and now compare."""
        own_name = self._state.instructions.persona.name
        if name == "speak":
            message = without_own_name(str(arguments.get("message", "")), own_name).strip()
            return {"mood": mood_named(arguments.get("mood")), "message": message}
        if name == "send_message":
            given = {key: value for key, value in arguments.items() if value}
            return given | {"text": without_own_name(str(arguments.get("text", "")), own_name).strip()}
        return arguments

    def _result_of(self, name: str, arguments: Mapping[str, Any]) -> Event | None:
        """None for a call that delivers her words."""
        if name == "stay_silent":
            return Event("call", "ok")
        if name in CORE_TOOL_NAMES:
            return None
        if not any(tool.name == name for tool in self._state.instructions.tools):
            raise ToolError(f"There is no tool {name[:64]}.")
        for recorded in self._unused_results:
            if recorded.call.name == name and _same(recorded.call.arguments, arguments):
                self._unused_results.remove(recorded)
                return recorded
        self.is_unfinished = True
        return Event("call")

    async def _move_to_step(self, number: int) -> bool:
        """Give her what came after that many steps then: new lines, and the briefing. True if there were new lines."""
        steps = self._turn._steps
        turn = self._state.turn
        moment = self._state.moment
        frames = []
        if number < len(steps):
            after, step = steps[number - 1].event, steps[number].event
            blocks = self._turn._blocks
            frames = [each for each in blocks if isinstance(each, FrameBlock) and after.seq < each.event.seq < step.seq]
            turn.blocks += frames
            if recipe := Recipe.of(step):
                moment = await self._rebuilder.moment(turn, step, recipe)
        if not frames:  # what she still owes depends on what she did now, not then
            moment = attrs.evolve(
                moment,
                waiting=self._state.moment.waiting,
                owes_answer=self._state.moment.owes_answer and not self._has_answered,
            )
        self._state = attrs.evolve(self._state, moment=moment)
        return bool(frames)

    @property
    def _has_answered(self) -> bool:
        return any(call.name in TOOLS_WITH_WORDS for call in self.calls)

    def _note_call(self, name: str) -> None:
        if self.first_word_seconds is None and name in TOOLS_WITH_WORDS:
            self.first_word_seconds = self._clock.now() - self._began


def _as_delivered(call: Event, arguments: Mapping[str, Any]) -> Event:
    """The event that the real call would have left."""
    data = {
        **call.data,
        **{key: arguments[key] for key in ("mood", "reply_to", "attach", "message_id") if key in arguments},
    }
    if call.call.name == "speak":
        return attrs.evolve(call, type="speech", text=arguments["message"], data=data)
    kind, words = ("reaction", "emoji") if call.call.name == "react" else ("message", "text")
    conversation = str(arguments.get("conversation", ""))
    return attrs.evolve(call, type=kind, text=str(arguments.get(words, "")), data=data, conversation=conversation)


def _same(arguments: Mapping[str, Any], others: Mapping[str, Any]) -> bool:
    """Letter case, and an argument that is given as empty, make no other call."""

    def essence(given: Mapping[str, Any]) -> str:
        return json.dumps({key: value for key, value in given.items() if value != ""}, sort_keys=True).casefold()

    return essence(arguments) == essence(others)
