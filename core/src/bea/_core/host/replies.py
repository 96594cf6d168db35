"""Following the journal until one line has its answer, whichever process gives it."""

from contextlib import aclosing

from bea._contract.errors import BeaError
from bea._contract.events import Event
from bea._core.config.core import PersonaSettings
from bea._core.journal.reader import JournalReader
from bea._core.mind.mind import Mind
from bea._core.models.budget import RAISE_THE_CAP

_OUTCOMES = ("turn", "failure", "unowed", "pause", "amendment")


async def reply_to(line: Event, journal: JournalReader, mind: Mind, persona: PersonaSettings) -> list[Event]:
    """Her speech and messages in the turn that settles the line. Raises BeaError if none will come soon."""
    if line.ignored == "order":
        return await _confirmation(line, journal)
    if not line.is_pending:
        return []
    paused = f"{persona.capital_subject} is paused, and will answer after `bea resume`."
    if mind.is_stopped:
        raise BeaError(paused)
    async with aclosing(journal.follow(line.seq, types=_OUTCOMES)) as pages:
        async for page in pages:
            for event in page:
                if line.seq in event.settles:
                    if event.type == "failure":
                        raise BeaError(event.text)
                    if event.outcome == "over budget":
                        raise BeaError(f"The budget is spent for now. {RAISE_THE_CAP}")
                    return await journal.read(turn=event.turn, types=["speech", "message"]) if event.turn else []
                if event.type == "failure" and line.seq in event.lines:
                    raise BeaError(f"{event.text} {persona.capital_subject} will answer when {persona.subject} can.")
                if event.type == "pause" and event.paused:
                    raise BeaError(paused)
    return []


async def _confirmation(order: Event, journal: JournalReader) -> list[Event]:
    async with aclosing(journal.follow(order.seq, types=["message"])) as pages:
        async for page in pages:
            for message in page:
                if message.conversation == order.conversation and message.notice == "order":
                    return [message]
    return []
