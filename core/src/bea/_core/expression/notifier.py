"""Carrying notices to wherever the owner can be reached."""

from collections import deque
from collections.abc import Sequence

import attrs

from bea._contract.clock import Clock, Signal
from bea._contract.events import Event, new_id
from bea._core.expression.directory import Directory
from bea._core.expression.outbox import Outbox
from bea._core.journal.journal import Journal
from bea._core.skills.dispatch import Dispatcher

_MAX_UNTOLD = 20


def notice_to(conversation: str, audience: str, text: str, cause: str) -> Event:
    """A message that no model wrote."""
    data = {"pending": True, "notice": cause}
    return Event("message", text, data=data, conversation=conversation, audience=audience, id=new_id())


class OwnerNotifier:
    """Sends each notice to one place where the owner is, as soon as there is one."""

    def __init__(self, journal: Journal, dispatcher: Dispatcher, outbox: Outbox, clock: Clock) -> None:
        self._journal = journal
        self._dispatcher = dispatcher
        self._outbox = outbox
        self._clock = clock
        self._untold: deque[Event] = deque(maxlen=_MAX_UNTOLD)
        self._changed = Signal()

    def follow(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.type == "notice":
                self._untold.append(event)
            if event.type in ("notice", "skill"):
                self._changed.ring()

    async def run(self) -> None:
        while True:
            changed = self._changed.next()
            place = (await Directory.gather(self._dispatcher)).owners_place() if self._untold else None
            while place and self._untold:
                self._send(self._untold.popleft(), place)
            await changed.wait()

    def _send(self, notice: Event, place: str) -> None:
        message = notice_to(place, place, notice.text, "owner")
        if notice.seq:
            self._journal.post(message)
        else:  # the journal cannot be written
            self._outbox.add(attrs.evolve(message, ts=self._clock.now()))
