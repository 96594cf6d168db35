"""Linking two accounts by a one-time code, with no model in the way.

One account asks in private and gets a code. The other sends it. The first is told who did, and sends it too.
So a code that is seen or guessed in a public chat links nothing by itself.
"""

import re
import secrets

from attrs import define

import bea
from bea_memory.people import links

COMMAND = "!linkme"
_ORDER = re.compile(rf"\s*(?:\S+\s+)?{COMMAND}(?:\s+([a-z0-9]{{1,20}}))?\s*", re.IGNORECASE)  # after her name, perhaps
_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"
_MINUTES = 10
_MAX_OPEN = 1000


@define
class _Offer:
    """A code that was given out. `claimant` is the other account, once it has sent the code."""

    asker: str
    conversation: str
    expires: float
    claimant: str = ""


class Codes:
    """The open offers to link two accounts."""

    def __init__(self, host: bea.Host) -> None:
        self._host = host
        self._offers: dict[str, _Offer] = {}

    async def hear(self, line: bea.Event) -> None:
        if line.type != "perception" or line.ignored or not line.author:
            return
        order = _ORDER.fullmatch(line.text) if len(line.text) <= 200 else None
        if not order:
            return
        now = self._host.clock.now()
        self._offers = {code: offer for code, offer in self._offers.items() if offer.expires > now}
        if order[1]:
            await self._use(order[1].upper(), line.author)
        elif line.audience == line.conversation:
            self._offer(line.author.key, line.conversation, now)

    def _offer(self, asker: str, conversation: str, now: float) -> None:
        self._offers = {code: offer for code, offer in self._offers.items() if offer.asker != asker}
        if len(self._offers) < _MAX_OPEN:
            code = "".join(secrets.choice(_ALPHABET) for _ in range(8))
            self._offers[code] = _Offer(asker, conversation, now + _MINUTES * 60)
            self._host.post(
                conversation, f"Within {_MINUTES} minutes, send this from your other account: {COMMAND} {code}"
            )

    async def _use(self, code: str, author: bea.Author) -> None:
        offer = self._offers.get(code)
        if not offer:
            return
        if author.key != offer.asker and not offer.claimant:
            offer.claimant = author.key
            who = f"{bea.quote(author.name)} on {author.platform}"
            self._host.post(offer.conversation, f"{who} used your code. If that is you, send it here: {COMMAND} {code}")
        elif author.key == offer.asker and offer.claimant:
            del self._offers[code]
            await self._host.storage.write(lambda db: links.link(db, offer.asker, offer.claimant))
            self._host.post(offer.conversation, "Your accounts are linked.")
