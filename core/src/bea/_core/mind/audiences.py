"""Who reads a conversation."""

from collections.abc import Sequence

from bea._contract.events import PUBLIC, Event
from bea._core.journal.reader import JournalReader


async def audience_in(conversation: str, reader: JournalReader, fresh_lines: Sequence[Event] = ()) -> str:
    """By what people have just said there, or else lately. A place that she has never heard from may be private."""
    lines = [line for line in fresh_lines if line.conversation == conversation and line.author]
    lines = lines or await reader.read(conversation=conversation, types=["perception"], limit=50, newest=True)
    audiences = [line.audience for line in lines if line.author]
    return PUBLIC if audiences and all(audience == PUBLIC for audience in audiences) else conversation
