"""Who reads a conversation."""

from collections.abc import Sequence

from bea._contract.events import PUBLIC, Event
from bea._core.journal.reader import JournalReader


async def audience_in(conversation: str, reader: JournalReader, fresh_lines: Sequence[Event] = ()) -> str:
    """By what people have just said there, or else lately. A place that she has never heard from may be private."""
    lines = [line for line in fresh_lines if line.conversation == conversation and line.author]
    audiences = _audiences_of(lines or await _latest_lines(conversation, reader, 50))
    return PUBLIC if audiences == {PUBLIC} else conversation


async def is_known_as_private(conversation: str, reader: JournalReader) -> bool:
    """The other way round: a place that she has never heard from may be a public channel."""
    audiences = _audiences_of(await _latest_lines(conversation, reader, 20))
    return bool(audiences) and PUBLIC not in audiences


async def _latest_lines(conversation: str, reader: JournalReader, limit: int) -> list[Event]:
    return await reader.read(conversation=conversation, types=["perception"], limit=limit, newest=True)


def _audiences_of(lines: Sequence[Event]) -> set[str]:
    return {line.audience for line in lines if line.author}
