"""What tools and briefings may know of the turn, and what the turn may read."""

from typing import Any

from attrs import frozen

from bea._contract.events import PUBLIC, Event, Kind, Trust
from bea._contract.perception import Perception


@frozen
class View:
    """Which audiences a turn may read."""

    strict: bool
    conversation: str | None = None
    """Under `strict`, the one private conversation that it reads besides what is public."""

    def may_read(self, audience: str) -> bool:
        return not self.strict or audience in (PUBLIC, self.conversation)

    def takes(self, audience: str) -> bool:
        """Whether a waiting line belongs in this turn. A private turn leaves public input waiting."""
        return not self.strict or audience == (self.conversation or PUBLIC)


@frozen
class Turn:
    """The turn that a tool or a briefing is called in.

    Attributes:
        audience: what anything written in this turn must be stored under.
        conversation: that of its most pressing line.
        causes: the lines that it has read, most pressing first.
        trust: the lowest among those who addressed her; guest if nobody did.
        briefing_tokens: about how much one briefing may say. The rest is cut.
        window_start: perceptions before this seq are no longer in her window word for word.
    """

    id: str
    audience: str
    conversation: str
    causes: tuple[Event, ...]
    trust: Trust
    briefing_tokens: int
    window_start: int
    _view: View

    def may_read(self, audience: str) -> bool:
        """Ask this of everything stored before putting it in a briefing or a tool's result."""
        return self._view.may_read(audience)

    @property
    def readable(self) -> tuple[str, ...] | None:
        """The same as a list, for queries. None means every audience."""
        if not self._view.strict:
            return None
        return (PUBLIC, self._view.conversation) if self._view.conversation else (PUBLIC,)

    def perception(self, text: str, *, kind: Kind = "action", **more: Any) -> Perception:
        """A later consequence of this turn, addressed to her with its conversation, audience and trust."""
        inherited: dict[str, Any] = {"addressed": True, "audience": self.audience, "trust": self.trust}
        return Perception(text, self.conversation, kind=kind, **(inherited | more))
