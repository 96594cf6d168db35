"""Telling a person's line from the other events."""

import bea


def is_human_line(event: bea.Event) -> bool:
    """Whether a person, and no bot, said it for her to read."""
    if event.type != "perception" or event.ignored:
        return False
    return event.author is not None and not event.author.bot
