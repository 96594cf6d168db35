"""Who may hear of a source that is not public."""

import bea

_RECENT_LINES = 500


async def is_owners_alone(host: bea.Host, conversation: str) -> bool:
    """Whether it is the owner's own chat with her on a platform, or a private one at this machine.

    A private group does not count, even if nobody else has spoken in it.
    """
    if conversation in await host.owner.direct_chats():
        return True
    lines = await host.journal.read(conversation=conversation, types=["perception"], limit=_RECENT_LINES, newest=True)
    speakers = {line.author.key for line in lines if line.author}
    return speakers == {host.owner.author.key} and all(line.audience == conversation for line in lines)


async def owners_conversation(host: bea.Host) -> str | None:
    """The one of those in which the owner last wrote, if that was lately."""
    lines = await host.journal.read(types=["perception"], limit=_RECENT_LINES, newest=True)
    owners = [line for line in reversed(lines) if line.author and line.trust is bea.Trust.OWNER]
    for conversation in dict.fromkeys(line.conversation for line in owners if line.audience == line.conversation):
        if await is_owners_alone(host, conversation):
            return conversation
    return None
