"""Carrying out one tool call, and making the event that records it."""

import json
from typing import Any

import attrs

from bea._contract.errors import ToolError
from bea._contract.events import Event, Trust
from bea._contract.moods import mood_named
from bea._contract.storable import whole_characters
from bea._contract.text import clip
from bea._contract.tools import Lane, Tool, checked_arguments
from bea._contract.turn import Turn, View
from bea._core.expression.sink import HeldBackError, speech_event
from bea._core.expression.speech import MAX_SPEECH_CHARACTERS, Speech
from bea._core.mind import core_tools
from bea._core.mind.audiences import audience_in
from bea._core.mind.delivered import SPOKEN, Delivered
from bea._core.mind.faculties import Faculties
from bea._core.mind.lanes import AWAITING_APPROVAL
from bea._core.mind.reply_targets import Scene
from bea._core.mind.toolbox import Call
from bea._core.text.clean import without_own_name
from bea.llm import ToolCall

_MAX_ARGUMENT_CHARACTERS = 200_000


@attrs.frozen
class Act:
    """What came of a call."""

    event: Event
    failed: bool = False
    reached: bool = False
    """Someone hears of it."""
    needs_reading: bool = False
    """She should see its result before the turn ends."""
    started: bool = False
    lets_pass: bool = False
    """She chose silence."""
    is_repeat: bool = False

    @property
    def answers_everyone(self) -> bool:
        """Silence names no conversation, and neither does a skill's tool that reaches someone."""
        return self.lets_pass or (self.reached and self.event.type == "call" and not self.is_repeat)


def parse_arguments(text: str) -> dict[str, Any]:
    if len(text) > _MAX_ARGUMENT_CHARACTERS:
        raise ToolError(f"The arguments may have {_MAX_ARGUMENT_CHARACTERS:,} characters.")
    try:
        arguments = json.loads(text.strip() or "{}", strict=False, parse_constant=str)
        arguments = json.loads(whole_characters(json.dumps(arguments, ensure_ascii=False, allow_nan=False)))
    except (ValueError, RecursionError) as error:
        raise ToolError(f"The arguments are not valid JSON ({error}). Call it again.") from None
    if not isinstance(arguments, dict):
        raise ToolError("The arguments must be one JSON object. Call it again.")
    return arguments


@attrs.define
class Actor:
    """Acts for one step."""

    faculties: Faculties
    turn: Turn
    view: View
    scene: Scene
    tools: dict[str, tuple[str, Tool]]
    result_tokens: int
    delivered: Delivered
    timed: dict[Lane, list[Call]] = attrs.Factory(dict)

    def failure(self, call: ToolCall, error: ToolError) -> Act:
        try:
            arguments = parse_arguments(call.arguments)
        except ToolError:
            arguments = {"unreadable": clip(whole_characters(call.arguments), 100)}
        if isinstance(error, HeldBackError):  # replaying it would only teach her to say it again
            arguments = {key: "…" if key in ("message", "text", "emoji") else value for key, value in arguments.items()}
        return Act(self._record(arguments, f"ERROR: {error}"), failed=True)

    def spoken(self, speech: Speech, error: ToolError | None = None) -> Act:
        """Of a line of which at least a part went out."""
        event = speech_event(speech.utterance)
        result = {"result": f"Only this much was said. {error}"} if error else {}
        return Act(attrs.evolve(event, data={**event.data, "call": result}), failed=error is not None, reached=True)

    async def speak(self, call: ToolCall, speech: Speech) -> Act:
        if not (self.scene.may_speak or self._may_relay):
            raise ToolError(
                f"This is private, and speech is heard on stage. Use send_message to {self.view.conversation}."
            )
        arguments = parse_arguments(call.arguments)
        if not isinstance(message := arguments.get("message"), str):
            raise ToolError("Give the words as `message`.")
        message = without_own_name(message, self.faculties.config.core.persona.name)
        if not self.scene.may_speak:
            relayed = await self.faculties.relay.speech(self.turn, message, mood_named(arguments.get("mood")))
            return self._wait_for_confirmation(relayed, arguments)
        if self.delivered.has(SPOKEN, message) and not speech.begun:
            return self._repeat(arguments)
        speech.utterance.mood = mood_named(arguments.get("mood"))
        await speech.write(message, whole=True)
        if speech.objection:
            raise HeldBackError(speech.objection)
        if len(message) > MAX_SPEECH_CHARACTERS:
            raise ToolError(f"A spoken line may have {MAX_SPEECH_CHARACTERS:,} characters.")
        if not speech.begun:
            raise ToolError("There was nothing to say in that.")
        self.delivered.add(SPOKEN, message)
        return self.spoken(speech)

    async def act(self, call: ToolCall) -> Act:
        arguments = parse_arguments(call.arguments)
        # Two dice are two rolls. Only what reaches someone must not go twice.
        words = json.dumps({key: value for key, value in arguments.items() if key != "reply_to"}, sort_keys=True)
        if self.delivered.has(call.name, words):
            return self._repeat(arguments)
        act = await self._dispatch(call, arguments)
        if act.reached:
            self.delivered.add(call.name, words)
        return act

    def _repeat(self, arguments: dict[str, Any]) -> Act:
        record = self._record(arguments, "You have just said that, so it did not go out again.")
        return Act(record, reached=True, is_repeat=True)

    async def _dispatch(self, call: ToolCall, arguments: dict[str, Any]) -> Act:
        if call.name == "send_message":
            return await self._send_message(**checked_arguments(core_tools.send_message, arguments))
        if call.name == "react":
            return await self._react(**checked_arguments(core_tools.react, arguments))
        if call.name == "stay_silent":
            return Act(self._record(arguments, "ok"), lets_pass=True)
        if call.name not in self.tools:
            raise ToolError(f"There is no tool {clip(call.name, 30)}.")
        return await self._use(Call(*self.tools[call.name], arguments, self.turn))

    async def _use(self, call: Call) -> Act:
        toolbox, tool = self.faculties.toolbox, call.tool
        if self.view.conversation and not tool.private:
            raise ToolError(f"{tool.name} cannot be used from a private conversation.")
        waits = toolbox.needs_approval(call)
        if lane := tool.lane or (AWAITING_APPROVAL if waits else None):
            if not self.faculties.lanes.has_room(lane):
                raise ToolError("Too much is waiting in that lane already.")
            self.timed.setdefault(lane, []).append(call)
            result = "waiting for the owner's approval; you will hear the outcome" if waits else "started"
            return Act(self._record(call.arguments, result), started=True)
        result = await toolbox.run(call)
        return Act(self._record(call.arguments, result), reached=tool.reaches, needs_reading=not tool.reaches)

    async def _send_message(self, conversation: str, text: str, reply_to: str = "") -> Act:
        conversation = conversation.strip()
        text = without_own_name(text, self.faculties.config.core.persona.name)
        if self._may_relay and conversation != self.view.conversation:
            self._check_writable(conversation)
            relayed = await self.faculties.relay.message(self.turn, conversation, text)
            return self._wait_for_confirmation(relayed, {"conversation": conversation, "text": text})
        audience = await self._destination(conversation)
        # If nobody asked for it and it fails, hearing of that must not set her sending again and again.
        asked = any(line.author for line in self.turn.causes)
        data = {"reply_to": reply_to.removeprefix("#")[:200] or None, "asked": asked}
        return Act(await self.faculties.sink.message(conversation, text, audience, **data), reached=True)

    async def _react(self, conversation: str, message_id: str, emoji: str) -> Act:
        audience = await self._destination(conversation := conversation.strip())
        found = self.scene.directory.writing_to(conversation)
        if not (found and found[1].react):
            raise ToolError("There are no reactions there. Use send_message.")
        event = await self.faculties.sink.message(
            conversation, emoji[:100], audience, message_id=message_id.removeprefix("#")[:200]
        )
        return Act(attrs.evolve(event, type="reaction"), reached=True)

    async def _destination(self, conversation: str) -> str:
        """The audience of what she writes there."""
        if self.view.conversation and conversation != self.view.conversation:
            raise ToolError(f"This is private. You can write only to {self.view.conversation} now.")
        self._check_writable(conversation)
        return self.view.conversation or await audience_in(
            conversation, self.faculties.journal.reader, self.turn.causes
        )

    def _check_writable(self, conversation: str) -> None:
        if not conversation.partition(":")[2] or not self.scene.directory.writing_to(conversation):
            places = ", ".join(key for key, tool in self.scene.answer_by.items() if tool == "send_message")
            raise ToolError(
                f"You cannot write to that conversation. {f'You can to: {places}.' if places else 'Use speak.'}"
            )

    @property
    def _may_relay(self) -> bool:
        """Whether this is a strict private turn whose words may go elsewhere, once they are confirmed."""
        # Hearing the outcome of one request must not set her asking again and again.
        was_asked = any(line.kind != "action" for line in self.turn.causes if line.is_addressed)
        return self.view.conversation is not None and self.turn.trust > Trust.GUEST and was_asked

    def _wait_for_confirmation(self, call: Call, arguments: dict[str, Any]) -> Act:
        if not self.faculties.lanes.has_room(AWAITING_APPROVAL):
            raise ToolError("Too much is waiting for approval already.")
        request = json.dumps(arguments, sort_keys=True)
        if self.delivered.has(AWAITING_APPROVAL.name, request):
            raise ToolError(f"That is waiting already. To answer here, use send_message to {self.view.conversation}.")
        self.delivered.add(AWAITING_APPROVAL.name, request)
        self.timed.setdefault(AWAITING_APPROVAL, []).append(call)
        result = (
            "That leaves this private conversation, so it waits for a confirmation; you will hear the outcome. "
            f"Nothing has reached {self.view.conversation} by it."
        )
        return Act(self._record(arguments, result), started=True)

    def _record(self, arguments: Any, result: str) -> Event:
        redact = self.faculties.guard.redact
        text = redact(json.dumps(arguments, ensure_ascii=False))
        shown = (
            json.loads(text)
            if clip(text, self.result_tokens) == text
            else {"shortened": clip(text, self.result_tokens)}
        )
        data = {"call": {"arguments": shown}}
        return Event("call", clip(redact(result), self.result_tokens), data=data, audience=self.turn.audience)
