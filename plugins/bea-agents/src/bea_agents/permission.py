"""An agent's request to use a tool is an approval like any other."""

import bea

_MAX_REQUEST_CHARACTERS = 30_000


async def owner_permits(host: bea.Host, asker: str, request: str, conversation: str) -> bool:
    """Ask the owner wherever they can be reached. No answer is a no."""
    if len(request) > _MAX_REQUEST_CHARACTERS:  # nobody should allow what they cannot read
        host.notify(f"{asker} was denied a request, because it is longer than {_MAX_REQUEST_CHARACTERS:,} characters.")
        return False
    try:
        await host.approve(f"{asker} asks to use {request}", conversation=conversation)
    except bea.ToolError:
        return False
    return True
