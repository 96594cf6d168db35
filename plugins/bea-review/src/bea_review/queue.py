"""The queue, as the journal has it. So a page, a command and the running skill all see and do the same."""

import math
from collections.abc import Iterable

import attrs

import bea
from bea_review.settings import STAGE

DECIDED = "review.decided"
"""Its text is what may air, or empty for a line that is dropped."""
KEPT = "review.kept"
"""The line now waits for a person. Its text says why."""

MAX_EDIT_CHARACTERS = 4000
_NEWEST_HELD = 1000
_MOST_MARKS = 5000
_LINES_SHOWN = 3


@attrs.frozen
class WaitingLine:
    """A line in the queue.

    Attributes:
        airs_at: when it goes out by itself. None if it waits for a person.
        why_kept: why it no longer goes out by itself, or what the judge doubts.
    """

    event: bea.Event
    airs_at: float | None
    expires_at: float
    why_kept: str

    @property
    def id(self) -> int:
        return self.event.seq

    @property
    def place(self) -> str:
        return self.event.conversation or STAGE

    def describe(self, now: float) -> str:
        """On one line, for a terminal."""
        if self.airs_at is None:
            state = f"expires in {self.expires_at - now:.0f} s"
        else:
            state = f"airs in {max(0, self.airs_at - now):.0f} s"
        words = f"{self.id}  {self.place} ({state}): {self.event.text}"
        if self.event.attachment:
            words += "  [with an attachment]"
        if self.why_kept:
            words += f"  [{self.why_kept}]"
        return bea.printable(" ".join(words.splitlines()))


class Queue:
    """Its methods raise BeaError with a message.

    Args:
        public_only: leave out her lines to a place that she has never heard from, which may be private.
    """

    def __init__(self, host: bea.Host, *, public_only: bool = False) -> None:
        self._host = host
        self._public_only = public_only

    async def lines(self) -> list[WaitingLine]:
        """Oldest first."""
        held = await self._host.journal.read(types=["held"], limit=_NEWEST_HELD, newest=True)
        held = [line for line in held if not line.amended and (line.audience == bea.PUBLIC or not self._public_only)]
        marks = await read_marks(self._host, held[0].seq) if held else []
        decided = {mark.target for mark in marks if mark.type == DECIDED}
        reasons = {mark.target: mark.text for mark in marks if mark.type == KEPT}
        waiting = []
        for line in held:
            expires_at = self._host.settings.expiry_of(line)
            if line.seq not in decided and self._host.clock.now() < expires_at:
                goes_by_itself = math.isfinite(line.until) and line.seq not in reasons
                airs_at = line.until if goes_by_itself else None
                waiting.append(WaitingLine(line, airs_at, expires_at, reasons.get(line.seq, "")))
        return waiting

    async def answered_by(self, line: WaitingLine) -> list[bea.Event]:
        """The most pressing public lines that she had read when she wrote it."""
        journal = self._host.journal
        frames = await journal.read(turn=line.event.turn, before=line.id, types=["frame"], limit=1, newest=True)
        read = await journal.get(seq for frame in frames for seq in frame.lines)
        public = [each for each in read if each.audience == bea.PUBLIC and each.text]
        return sorted(public, key=lambda each: -each.priority)[:_LINES_SHOWN]

    async def find(self, id: str) -> WaitingLine:
        """By its number, or `next` for the oldest."""
        lines = await self.lines()
        wanted = id.strip().removeprefix("#").casefold()
        for line in lines:
            if wanted in (str(line.id), "next"):
                return line
        if wanted == "next":
            raise bea.BeaError("No line is waiting.")
        raise bea.BeaError(f"No line {bea.clip(id, 20)} is waiting. It may have aired, been dropped, or expired.")

    async def pass_(self, line: WaitingLine, text: str | None = None) -> None:
        """With a text, that airs in its place."""
        words = line.event.text if text is None else text.strip()
        if text is not None and not 0 < len(words) <= MAX_EDIT_CHARACTERS:
            raise bea.BeaError(f"An edited line has 1 to {MAX_EDIT_CHARACTERS:,} characters. To air nothing, drop it.")
        if await is_paused(self._host):
            raise bea.BeaError("Nothing airs during a pause. Resume first.")
        if self._host.redact(words) != words:
            raise bea.BeaError("That has a secret in it.")
        await mark(self._host, line.event, DECIDED, words)

    async def drop(self, line: WaitingLine) -> None:
        await mark(self._host, line.event, DECIDED)

    async def keep(self, line: WaitingLine) -> None:
        """Stop its countdown."""
        if line.airs_at is not None:
            await mark(self._host, line.event, KEPT, "Its countdown was stopped.")

    async def stop_everything(self) -> int:
        """Pause her, and drop every line, also those that the caller may not see. Returns how many."""
        await self._host.owner.pause()
        lines = await Queue(self._host).lines()
        for line in lines:
            await self.drop(line)
        return len(lines)


async def mark(host: bea.Host, line: bea.Event, kind: str, text: str = "") -> None:
    await host.record(bea.Event(kind, text, audience=line.audience, target=line.seq))


async def read_marks(host: bea.Host, after: int) -> list[bea.Event]:
    return await host.journal.read(after=after, types=[DECIDED, KEPT], limit=_MOST_MARKS)


def first_of(marks: Iterable[bea.Event], kind: str, line: bea.Event) -> bea.Event | None:
    return next((each for each in marks if each.type == kind and each.target == line.seq), None)


async def is_paused(host: bea.Host) -> bool:
    return any(event.paused for event in await host.journal.read(types=["pause"], limit=1, newest=True))
