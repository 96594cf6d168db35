"""The outlets of the skills that are running."""

import attrs

from bea._contract.events import platform_of
from bea._contract.outlet import Outlet
from bea._core.skills.dispatch import Dispatcher


@attrs.frozen
class Directory:
    """Each outlet with the name of its skill."""

    entries: list[tuple[str, Outlet]]
    dispatcher: Dispatcher

    @classmethod
    async def gather(cls, dispatcher: Dispatcher) -> "Directory":
        return cls(await dispatcher.gather("outlets", Outlet), dispatcher)

    def writing_to(self, conversation: str) -> tuple[str, Outlet] | None:
        platform = platform_of(conversation)
        return next((entry for entry in self.entries if entry[1].platform == platform and entry[1].send), None)

    def heard_in(self, conversation: str, *, private: bool) -> list[tuple[str, Outlet]]:
        heard = []
        for skill, outlet in self.entries:
            try:
                if outlet.speak and outlet.hears(conversation, private):
                    heard.append((skill, outlet))
            except Exception as error:
                self.dispatcher.blame(skill, error)
        return heard

    def speaking_in(self, room: str | None) -> list[tuple[str, Outlet]]:
        return self.heard_in(room, private=True) if room else [entry for entry in self.entries if entry[1].speak]
