"""A spoken line on its way out."""

from collections.abc import AsyncIterator

from attrs import frozen

from bea._contract.clock import Signal
from bea._contract.events import PUBLIC, new_id
from bea._contract.moods import Mood


@frozen
class Clause:
    """A piece of a spoken line that can be voiced by itself, such as a sentence."""

    spoken: str
    """For the voice: no markup, emoji or links. It may be empty."""
    written: str
    """As she wrote it, spacing included, for screens."""
    mood: Mood
    gestures: tuple[str, ...] = ()


class Utterance:
    """A spoken line. Iterate over it to get each clause as soon as it is written. Every outlet gets all of them."""

    def __init__(self, mood: Mood, room: str | None = None, turn: str = "") -> None:
        self.id = new_id()
        self.mood = mood
        self.room = room
        """The private conversation that it is for, or None for the stage."""
        self.turn = turn
        self.cancelled = False
        self._clauses: list[Clause] = []
        self._complete = False
        self._heard: str | None = None
        self._changed = Signal()

    @property
    def audience(self) -> str:
        """Who may hear it."""
        return self.room or PUBLIC

    @property
    def text(self) -> str:
        """What is written so far."""
        return "".join(clause.written for clause in self._clauses).strip()

    async def __aiter__(self) -> AsyncIterator[Clause]:
        given = 0
        while not self.cancelled:
            if given < len(self._clauses):
                given += 1
                yield self._clauses[given - 1]
            elif self._complete:
                return
            else:
                await self._changed.wait()

    def cancel(self) -> None:
        """Stop it on every outlet."""
        self.cancelled = True
        self._changed.ring()

    def report_heard(self, text: str) -> None:
        """Say how much has really been played so far. If the line is cancelled, she remembers only that."""
        self._heard = text

    def _add(self, clause: Clause) -> None:
        self._clauses.append(clause)
        self._changed.ring()

    def _finish(self) -> None:
        self._complete = True
        self._changed.ring()

    async def _until_cancelled(self) -> None:
        while not self.cancelled:
            await self._changed.wait()

    async def _until_complete(self) -> None:
        while not self._complete:
            await self._changed.wait()
