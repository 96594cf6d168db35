"""Orders that the owner and trusted people can type in any conversation. No model reads or answers them."""

import re

from bea._contract.errors import BeaError
from bea._contract.events import Event, Trust
from bea._core.journal.moderation import Moderation

NOTE_MINUTES = 30.0
_ORDER = re.compile(r"\s*(?:/|!bea\s+)(pause|resume|mute|unmute|note)(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
_WHO_AND_MINUTES = re.compile(r"(.+?)(?:\s(\d{1,6}))?", re.DOTALL)


def parse_order(text: str, trust: Trust) -> tuple[str, str] | None:
    """The verb and the rest, if this is an order that someone of that trust may give."""
    if trust is Trust.GUEST or not (match := _ORDER.fullmatch(text)):
        return None
    verb = match[1].lower()
    return None if verb == "note" and trust is not Trust.OWNER else (verb, (match[2] or "").strip())


async def obey(order: Event, moderation: Moderation) -> str:
    """Carry it out, and return the reply."""
    verb, rest = parse_order(order.text, order.trust) or ("", "")
    try:
        if verb in ("pause", "resume"):
            await moderation.set_paused(verb == "pause")
            return "Paused everywhere." if verb == "pause" else "Back again."
        if verb == "note":
            await moderation.direct(rest, NOTE_MINUTES)
            return f"Noted, for {NOTE_MINUTES:g} minutes." if rest else "The note is cleared."
        if not (match := _WHO_AND_MINUTES.fullmatch(rest)):
            return f"Say whom to {verb}: a name or platform:id."
        who, minutes = await moderation.identify(match[1]), float(match[2]) if match[2] else None
        await moderation.mute(who, minutes if verb == "mute" else 0)
        return f"{verb.capitalize()}d {who}."
    except BeaError as error:
        return str(error)
