"""Who may hear of a source that is not public."""

import bea

_RECENT_LINES = 500


async def is_owners_alone(host: bea.Host, conversation: str) -> bool:
    """Whether it is a private conversation in which nobody but the owner has spoken lately."""
    lines = await host.journal.read(conversation=conversation, types=["perception"], limit=_RECENT_LINES, newest=True)
    spoken = [line for line in lines if line.author]
    return bool(spoken) and all(line.trust is bea.Trust.OWNER and line.audience == conversation for line in spoken)


async def owners_conversation(host: bea.Host, known: str) -> str | None:
    """Where the owner last wrote to her in private. In a busy chat, that of last time may be all there is."""
    lines = await host.journal.read(types=["perception"], limit=_RECENT_LINES, newest=True)
    private = [line for line in reversed(lines) if line.trust is bea.Trust.OWNER and line.audience == line.conversation]
    for conversation in dict.fromkeys([*(line.conversation for line in private), known]):
        if await is_owners_alone(host, conversation):
            return conversation
    return None
