"""One step of a turn: a request, and the calls that come back."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

import attrs

from bea._contract.errors import ToolError
from bea._contract.events import Event, new_id
from bea._contract.text import clip, estimate_tokens
from bea._core.mind.core_tools import CORE_TOOL_NAMES, CORE_TOOLS
from bea._core.mind.speak_stream import SpeakStreams
from bea._core.mind.tool_runner import Act, Actor
from bea._core.models.member import Limits
from bea._core.models.plain_chat.history import questions_in
from bea._core.models.pools import Answer
from bea._core.models.turn_request import TurnRequest
from bea._core.window.blocks import Part
from bea._core.window.prompt import Briefing
from bea.llm import CallDelta, Request, ToolCall

_MAX_CALLS = 256  # more than a frame has lines, so that each can get an answer of its own
_MAX_SKILL_CALLS = 32


@attrs.frozen
class Material:
    """What a step's request is made of, whichever model it goes to."""

    rules: dict[bool, list[str]]
    briefing: Briefing
    own_recap: Event | None
    latest: Callable[[Limits], Sequence[Part]]
    """This turn's frames and steps."""
    waiting: tuple[Event, ...]
    owes_answer: bool
    recaps_left_out: dict[str, str]
    """By private audience, those that the window does not open with."""
    half_answered: tuple[Event, ...]


class Step:
    """It is the pool's Job. Its events are staged, so that the turn can commit them together with its end."""

    def __init__(self, actor: Actor, material: Material, released: Callable[[], Awaitable[None]]) -> None:
        self.id = new_id()
        self.actor = actor
        self.acts: list[Act] = []
        self.staged: list[Event] = []
        self.thought = ""
        self._material = material
        self._released = released
        self._briefing = ""
        self._request: TurnRequest | None = None
        self._opened = False
        self._recorded: set[int] = set()
        self.streams = self._new_streams()

    def request(self, limits: Limits) -> tuple[Request, int]:
        actor, material, parts = self.actor, self._material, self.actor.faculties
        self.streams = self._new_streams()
        tools = [*CORE_TOOLS, *(tool for _, tool in actor.tools.values())]
        preamble = parts.prompter.preamble(tools, material.rules, limits)
        briefing = attrs.evolve(material.briefing, notes=(*material.briefing.notes, *self._recaps_for(limits)))
        self._briefing = clip(briefing.text(), limits.tokens // 6)
        around = preamble.tokens + estimate_tokens(self._briefing)
        room = limits.tokens - limits.reply_tokens - around
        history = parts.window.render(actor.view, material.own_recap, actor.turn.id, material.latest(limits), room)
        request = self._request = TurnRequest(
            preamble.system,
            history.messages,
            preamble.tools,
            self._briefing,
            limits.reply_tokens,
            actor.scene.answer_by,
            name=parts.config.core.persona.name,
            turn=actor.turn.id,
            waiting=material.waiting,
            owes_answer=material.owes_answer,
            half_answered=material.half_answered,
            notes=clip("\n".join(briefing.notes), limits.tokens // 6),
            now=material.briefing.now,
            plain_chat=limits.plain_chat,
        )
        return request, around + history.tokens

    def _recaps_for(self, limits: Limits) -> list[str]:
        """A plain chat shows the same notes with every question, so only a recap that all who wait may read."""
        recaps = self._material.recaps_left_out
        if not limits.plain_chat:
            return list(recaps.values())
        audiences = {line.audience for line in self._material.waiting}
        return [text for audience, text in recaps.items() if audiences == {audience}]

    def lines_left_wordless(self, answer: Answer) -> list[Event]:
        """A plain chat is asked about each person in turn, and may have had no words for some."""
        calls = answer.reply.calls
        if not (self._request and self._request.plain_chat and all(call.opaque for call in calls)):
            return []
        served = [call.opaque for call, act in zip(calls, self.acts, strict=False) if not act.failed]
        questions = [each for each in questions_in(self._request) if each.is_addressed and each.tag not in served]
        return [line for question in questions for line in question.lines if line.author]

    async def on_delta(self, delta: CallDelta) -> None:
        if delta.name == "speak" and self.actor.scene.may_speak and delta.index < _MAX_CALLS:
            await self._released()
            await self.streams.feed(delta)

    @property
    def reached_someone(self) -> bool:
        return any(speech.begun for speech in self.streams.speeches.values())

    async def carry_out(self, answer: Answer, commit: Callable[[], Awaitable[None]]) -> None:
        reply, calls = answer.reply, _with_unique_ids(answer.reply.calls[:_MAX_CALLS])
        self.thought = self.actor.faculties.guard.redact(reply.text.strip())
        signed = {call.id: call.opaque for call in calls if call.opaque}
        self._open(model=answer.spec, opaque=reply.opaque, call_opaque=signed)
        skill_calls = 0
        for index, call in enumerate(calls):
            if call.name not in CORE_TOOL_NAMES:
                skill_calls += 1
                await commit()  # so that what she wrote first goes out while the tool runs
            try:
                if index == _MAX_CALLS - 1 and len(reply.calls) > _MAX_CALLS:
                    raise ToolError("That is too many calls. This one and all after it were not carried out.")
                if call.name not in CORE_TOOL_NAMES and skill_calls > _MAX_SKILL_CALLS:
                    raise ToolError(f"One step may use {_MAX_SKILL_CALLS} tools. Call it again.")
                if reply.truncated and index == len(calls) - 1:
                    raise ToolError("Your reply was too long and was cut off. Be briefer.")
                if call.name == "speak":
                    act = await self.actor.speak(call, self.streams.speech(index))
                else:
                    act = await self.actor.act(call)
            except ToolError as error:
                speech = self.streams.speeches.get(index)
                act = self.actor.spoken(speech, error) if speech and speech.begun else self.actor.failure(call, error)
            self._record(index, call, act)

    def break_off(self) -> None:
        """The reply will not be finished. Whatever of it was spoken stays on record."""
        for index, speech in self.streams.speeches.items():
            if speech.begun and index not in self._recorded:
                self._open()
                cut = ToolError("You were cut off.")
                self._record(index, ToolCall(f"call_{new_id()}", "speak", ""), self.actor.spoken(speech, cut))

    def _open(self, **data: Any) -> None:
        if not self._opened:
            self._opened = True
            data = {key: value for key, value in data.items() if value} | {"briefing": self._briefing}
            self.staged.append(Event("step", self.thought, data=data, audience=self.actor.turn.audience, id=self.id))

    def _record(self, index: int, call: ToolCall, act: Act) -> None:
        link = {**act.event.data.get("call", {}), "id": call.id, "name": call.name[:64] or "unnamed", "step": self.id}
        self._recorded.add(index)
        self.acts.append(act)
        self.staged.append(attrs.evolve(act.event, data={**act.event.data, "call": link}))

    def _new_streams(self) -> SpeakStreams:
        sink, scene = self.actor.faculties.sink, self.actor.scene
        new_speech = partial(sink.speech, scene.directory, "neutral", scene.room, self.actor.turn.id)
        return SpeakStreams(new_speech, self.actor.faculties.config.core.persona.name, self.actor.delivered)


def _with_unique_ids(calls: Sequence[ToolCall]) -> list[ToolCall]:
    ids = [call.id for call in calls]
    return [
        call if call.id and ids.count(call.id) == 1 else attrs.evolve(call, id=f"call_{new_id()}") for call in calls
    ]
