"""A frame as a model sees it: the lines that she read at one step."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime

import attrs

from bea._contract.events import PUBLIC, Event, Image
from bea._contract.text import clip, how_long, label, quote, what_it_shows
from bea._core.models.describer import IMAGE_TOKENS
from bea._core.window.block import Block, Part
from bea.llm import Message

_OLD_SECONDS = 120


class FrameBlock(Block):
    """Its members are the lines, most pressing first."""

    @classmethod
    def new(
        cls, lines: list[Event], textures: Mapping[str, str], local: datetime, *, line_tokens: int, read_to: int
    ) -> "FrameBlock":
        """One that is not journalled yet. `read_to` is the seq of the newest line that had reached the inbox."""
        data = {
            "lines": [line.seq for line in lines],
            "textures": dict(textures),
            "when": f"{local:%a %d %b %H:%M}",
            "line_tokens": line_tokens,
            "read_to": read_to,
        }
        return cls(Event("frame", data=data, ts=local.timestamp()), lines)

    @property
    def line_tokens(self) -> int:
        """How much of a long line is shown."""
        return int(self.event.data["line_tokens"])

    def shorten_lines(self, tokens: int) -> None:
        """For a model that is smaller than the one that the frame was made for."""
        if tokens < self.line_tokens:
            self.event = attrs.evolve(self.event, data={**self.event.data, "line_tokens": tokens})
            self.changed()

    def to_journal(self) -> Event:
        """The event, with the seqs that its lines have by now. A held line had none when the frame was made."""
        return attrs.evolve(self.event, data={**self.event.data, "lines": [line.seq for line in self.members]})

    def with_images(self, images: Collection[Image]) -> Part:
        """Pictures are shown in the turn that first reads them, and never replayed."""
        part = self.part()
        messages = tuple(attrs.evolve(message, images=tuple(images)) for message in part.messages)
        return Part(messages, part.tokens + IMAGE_TOKENS * len(images))

    def transcript(self, audience: str) -> list[str]:
        told = [_tell_line(line, self.line_tokens) for line in self._lines_for({audience})]
        if audience in self.event.textures:
            told.append(self.event.textures[audience])
        if not told:
            return []
        year = datetime.fromtimestamp(self.event.ts, UTC).year  # or a model makes one up
        return [f"{self._when}, {year}:", *told]

    @property
    def _when(self) -> str:
        return str(self.event.data["when"])

    def _own_audiences(self) -> set[str]:
        return set(self.event.textures)

    def _messages(self, visible: frozenset[str]) -> tuple[Message, ...]:
        lines = self._lines_for(visible)
        shown = [show_line(line, self.event.ts, self.line_tokens) for line in lines]
        for audience, texture in self.event.textures.items():
            if audience in visible:
                shown.append(texture if audience == PUBLIC else f"{label(audience)} (private): {texture}")
        if not shown:
            return ()
        text = "\n".join([f"[PERCEPTIONS] {self._when}", *shown])
        return (Message("user", text, events=tuple(_clipped(line, self.line_tokens) for line in lines)),)

    def _lines_for(self, audiences: Collection[str]) -> list[Event]:
        return [line for line in self.members if line.audience in audiences and not line.is_retracted]


def show_line(line: Event, now: float, most_tokens: int) -> str:
    """One line of a frame. Everything that anyone else chose is inside quotes, so nobody can forge a line."""
    speaker = f" #{label(line.id)} {quote(line.author.name)}" if line.author else ""
    notes = ", ".join(_notes_on(line, now))
    words = quote(clip(line.text, most_tokens)) + what_it_shows(line.description)
    return f"{label(line.conversation)}{speaker} ({notes}): {words}"


def _notes_on(line: Event, now: float) -> list[str]:
    author = line.author
    notes = [line.trust.name.lower() if author else str(line.kind)]
    if author and author.bot:
        notes.append("bot")
    if line.kind == "voice":
        notes.append("aloud")
    if author and line.kind == "event":
        notes.append("event")
    if author and line.is_addressed:
        notes.append("to you")
    if line.audience == line.conversation:
        notes.append("private")
    if line.amended:
        notes.append(line.amended)
    if line.image_count:
        notes.append("1 image" if line.image_count == 1 else f"{line.image_count} images")
    if now - line.ts >= _OLD_SECONDS:
        notes.append(f"{how_long(now - line.ts)} ago")
    return notes


def _tell_line(line: Event, tokens: int) -> str:
    words = quote(clip(line.text, tokens)) + what_it_shows(line.description)
    if line.author is None:
        return f"This happened in {label(line.conversation)}: {words}"
    return f"{quote(line.author.name)} ({line.trust.name.lower()}) said in {label(line.conversation)}: {words}"


def _clipped(line: Event, tokens: int) -> Event:
    text = clip(line.text, tokens)
    return line if text == line.text else attrs.evolve(line, text=text)
