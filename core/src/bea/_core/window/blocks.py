"""The window's two kinds of block, a frame that she read and a step that she took, as a model sees them."""

import json
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

import attrs

from bea._contract.events import PUBLIC, Event, Image
from bea._contract.text import clip, estimate_tokens, how_long, label, quote
from bea.llm import Message, ToolCall

ACTS = ("speech", "message", "reaction", "call")
"""The types of event that record a tool call, under `data["call"]`."""

IMAGE_TOKENS = 1200
_MESSAGE_TOKENS = 6
_OLD_SECONDS = 120


@attrs.frozen
class Part:
    """A block's messages for one set of audiences."""

    messages: tuple[Message, ...] = ()
    tokens: int = 0


def show_line(line: Event, now: float, most_tokens: int) -> str:
    """Everything that anyone else chose is inside quotes, so nobody can forge a line."""
    who = line.author
    notes = [
        (line.trust.name.lower() if who else line.kind),
        "bot" if who and who.bot else "",
        "aloud" if line.kind == "voice" else "event" if who and line.kind == "event" else "",
        "to you" if who and line.is_addressed else "",
        "private" if line.audience == line.conversation else "",
        line.amended,
        f"{count} image{'s' * (count > 1)}" if (count := line.image_count) else "",
        f"{how_long(now - line.ts)} ago" if now - line.ts >= _OLD_SECONDS else "",
    ]
    speaker = f" #{label(line.id)} {quote(who.name)}" if who else ""
    return (
        f"{label(line.conversation)}{speaker} ({', '.join(filter(None, notes))}): {quote(clip(line.text, most_tokens))}"
    )


@attrs.define(eq=False)
class Block:
    event: Event
    members: list[Event]
    """A frame's lines, or a step's acts."""
    _parts: dict[frozenset[str], Part] = attrs.field(factory=dict, init=False)
    _audiences: frozenset[str] | None = attrs.field(default=None, init=False)

    @property
    def audiences(self) -> frozenset[str]:
        if self._audiences is None:
            own = self.event.textures if self.event.type == "frame" else [self.event.audience]
            self._audiences = frozenset([*own, *(member.audience for member in self.members)])
        return self._audiences

    def part(self, audiences: frozenset[str] | None = None) -> Part:
        """None means all of it."""
        own = self._audiences or self.audiences  # this runs for every block before every request
        visible = own if audiences is None or own <= audiences else own & audiences
        if (part := self._parts.get(visible)) is None:
            part = self._parts[visible] = self._render(visible) if visible else Part()
        return part

    def changed(self) -> None:
        self._parts.clear()
        self._audiences = None

    def with_images(self, images: Collection[Image]) -> Part:
        """Pictures are shown in the turn that first reads them, and never replayed."""
        part = self.part()
        messages = tuple(attrs.evolve(message, images=tuple(images)) for message in part.messages)
        return Part(messages, part.tokens + IMAGE_TOKENS * len(images))

    def transcript(self, audience: str) -> list[str]:
        """For a recap. It is plainer than a frame, since a model copies ids and headings into its notes."""
        if self.event.type != "frame":
            acts = (act for act in self.members if act.audience == audience)
            return [_tell_act(act) for act in acts if act.call.name != "stay_silent"]
        data = self.event.data
        lines = [_tell_line(line, data["line_tokens"]) for line in self._shown(frozenset([audience]))]
        if audience in data.get("textures", {}):
            lines.append(data["textures"][audience])
        year = datetime.fromtimestamp(self.event.ts, UTC).year  # or a model makes one up
        return [f"{data['when']}, {year}:", *lines] if lines else []

    def _render(self, visible: frozenset[str]) -> Part:
        messages = self._frame(visible) if self.event.type == "frame" else self._step(visible)
        texts = (message.text + "".join(call.name + call.arguments for call in message.calls) for message in messages)
        return Part(messages, sum(estimate_tokens(text) + _MESSAGE_TOKENS for text in texts))

    def _frame(self, visible: frozenset[str]) -> tuple[Message, ...]:
        lines = self._frame_lines(visible)
        most_tokens = self.event.data["line_tokens"]
        events = tuple(_clipped(line, most_tokens) for line in self._shown(visible))
        return (Message("user", "\n".join(lines), events=events),) if lines else ()

    def _shown(self, visible: frozenset[str]) -> list[Event]:
        return [line for line in self.members if line.audience in visible and not line.is_retracted]

    def _frame_lines(self, visible: frozenset[str]) -> list[str]:
        data = self.event.data
        lines = [show_line(line, self.event.ts, data["line_tokens"]) for line in self._shown(visible)]
        for audience, texture in data.get("textures", {}).items():
            if audience in visible:
                lines.append(texture if audience == PUBLIC else f"{label(audience)} (private): {texture}")
        return [f"[PERCEPTIONS] {data['when']}", *lines] if lines else []

    def _step(self, visible: frozenset[str]) -> tuple[Message, ...]:
        """A call and its result are one event, so they stay or go together."""
        acts = [act for act in self.members if act.audience in visible]
        if not acts:
            return ()
        # Opaque fields hold the model's reasoning, so they are as private as the turn was.
        data: Mapping[str, Any] = self.event.data if self.event.audience in visible else {}
        opaque = data.get("call_opaque", {})
        calls = tuple(
            ToolCall(call["id"], call["name"], json.dumps(_arguments(act), ensure_ascii=False), opaque.get(call["id"]))
            for act in acts
            for call in [act.data["call"]]
        )
        results = (Message("tool", _result(act), call_id=call.id) for act, call in zip(acts, calls, strict=True))
        origin = data.get("model", "")
        step = Message("assistant", calls=calls, origin=origin, opaque=data.get("opaque"), events=tuple(acts))
        return (step, *results)


def frame_event(lines: Iterable[Event], textures: Mapping[str, str], local: datetime, **data: Any) -> Event:
    seqs = [line.seq for line in lines]
    data = {"lines": seqs, "textures": dict(textures), "when": f"{local:%a %d %b %H:%M}", **data}
    return Event("frame", data=data, ts=local.timestamp())


def _tell_line(line: Event, tokens: int) -> str:
    words = quote(clip(line.text, tokens))
    if line.author is None:
        return f"This happened in {label(line.conversation)}: {words}"
    return f"{quote(line.author.name)} ({line.trust.name.lower()}) said in {label(line.conversation)}: {words}"


def _tell_act(act: Event) -> str:
    if act.type in ("speech", "message"):
        cut_off = " You were cut off there." if act.amended == "cut_off" else ""
        return f"You said: {quote(act.text)}{cut_off}"
    arguments = json.dumps(_arguments(act), ensure_ascii=False)
    return f"You used {act.call.name} with {arguments}. Result: {quote(clip(_result(act), 200))}"


def _clipped(line: Event, tokens: int) -> Event:
    text = clip(line.text, tokens)
    return line if text == line.text else attrs.evolve(line, text=text)


def _arguments(act: Event) -> Mapping[str, Any]:
    if act.type == "speech":
        return {"mood": act.mood, "message": act.text}
    if act.type == "message":
        reply_to = {"reply_to": act.reply_to} if act.reply_to else {}
        return {"conversation": act.conversation, "text": act.text, **reply_to}
    if act.type == "reaction":
        return {"conversation": act.conversation, "message_id": act.reply_to, "emoji": act.text}
    arguments: Mapping[str, Any] = act.call.arguments
    return arguments


def _result(act: Event) -> str:
    if act.amended == "cut_off":
        return "You were cut off. Only these words were heard."
    return (
        act.text
        if act.type == "call"
        else str(act.data["call"].get("result") or ("said" if act.type == "speech" else "sent"))
    )
