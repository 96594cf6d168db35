"""Her memory as other skills see it. They find it with `await host.find(MemoryService)`."""

import math
from typing import Protocol, runtime_checkable

import bea
from bea_memory.records import Note, NoteKind, Person, Recollection


@runtime_checkable
class MemoryService(Protocol):
    """The owner's view of her memory. It sees every audience, so use it only at the owner's word.

    `who` is a `platform:id`, or a name that only one person has. Each method raises BeaError with a message.
    """

    async def search(self, query: str, k: int = 10) -> list[Recollection]:
        """What recall finds, best first."""

    async def notes(
        self, kind: NoteKind, *, limit: int = 50, before: float = math.inf, before_id: int = 0
    ) -> list[Note]:
        """The notes of one kind, newest first: "diary" for her diary, "self" for what she holds about herself.

        For the next page, give the last note's `ts` and `id`, because the notes of one dream share a time.
        """

    async def sources(self, note: int) -> list[bea.Event]:
        """The events that a note was written from, as far as the journal still has them."""

    async def correct(self, note: int, text: str) -> int:
        """Replace a note's words and return its new id. An empty text deletes the note."""

    async def people(self, *, everyone: bool = False, limit: int = 200) -> list[Person]:
        """Those who have a card, or `everyone` whom she has met, the most recently seen first."""

    async def person(self, who: str) -> Person:
        """One person, on all their linked accounts."""

    async def link(self, who: str, other: str) -> Person:
        """Record that two accounts are one person."""

    async def unlink(self, account: str) -> None:
        """Make that `platform:id` a person of its own again."""

    async def accounts(self, who: str) -> list[str]:
        """Every account that `forget` would remove."""

    async def preview_forget(self, who: str) -> bea.ForgettingPreview:
        """What `forget` would remove. It changes nothing."""

    async def forget(self, who: str) -> int:
        """Remove the person for good, on all their linked accounts. Returns how many events left the journal."""

    async def dream(self) -> bool:
        """Start a dream. False if she is dreaming already. The events `dream.started` and `dream.ended` follow."""
