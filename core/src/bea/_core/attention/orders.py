"""Orders that the owner and trusted people can type in any conversation. No model reads or answers them."""

import re

import attrs

from bea._contract.errors import BeaError
from bea._contract.events import Event, Trust
from bea._core.journal.moderation import Moderation

NOTE_MINUTES = 30.0
_ORDER = re.compile(r"\s*(?:/|!bea\s+)(pause|resume|mute|unmute|note)(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
_WHO_AND_MINUTES = re.compile(r"(.+?)(?:\s(\d{1,6}))?", re.DOTALL)


@attrs.frozen
class Order:
    """Such as `/mute ana 10`: the verb in lower case, and what follows it."""

    verb: str
    rest: str


def parse_order(text: str, trust: Trust) -> Order | None:
    """None unless this is an order that someone of that trust may give."""
    match = _ORDER.fullmatch(text) if trust > Trust.GUEST else None
    if match is None:
        return None
    order = Order(match[1].lower(), (match[2] or "").strip())
    return None if order.verb == "note" and trust is not Trust.OWNER else order


async def obey(line: Event, moderation: Moderation) -> str:
    """Carry out the order in the line, and return the reply."""
    order = parse_order(line.text, line.trust)
    if order is None:  # a secret was masked in it
        return "That is not an order."
    try:
        if order.verb in ("pause", "resume"):
            await moderation.set_paused(order.verb == "pause")
            return "Paused everywhere." if order.verb == "pause" else "Back again."
        if order.verb == "note":
            await moderation.direct(order.rest, NOTE_MINUTES)
            return f"Noted, for {NOTE_MINUTES:g} minutes." if order.rest else "The note is cleared."
        return await _mute_or_unmute(order, moderation)
    except BeaError as error:
        return str(error)


async def _mute_or_unmute(order: Order, moderation: Moderation) -> str:
    match = _WHO_AND_MINUTES.fullmatch(order.rest)
    if match is None:
        return f"Say whom to {order.verb}: a name or platform:id."
    who = await moderation.identify(match[1])
    if order.verb == "unmute":
        await moderation.mute(who, 0)
        return f"Unmuted {who}."
    await moderation.mute(who, float(match[2]) if match[2] else None)
    return f"Muted {who}."
