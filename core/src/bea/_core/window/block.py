"""The unit of the window: one frame that she read, or one step that she took."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import attrs

from bea._contract.events import Event, Image
from bea._contract.text import estimate_tokens
from bea._core.models.describer import IMAGE_TOKENS
from bea.llm import Message

_TOKENS_AROUND_A_MESSAGE = 6


@attrs.frozen
class Part:
    """Some of a request's messages, and their estimated size."""

    messages: tuple[Message, ...] = ()
    tokens: int = 0


@attrs.define(eq=False)
class Block(ABC):
    """Keeps its messages for each set of audiences, since every request shows every block again.

    Attributes:
        event: the frame or the step, as the journal has it.
        members: a frame's lines, or the events that record a step's calls.
    """

    event: Event
    members: list[Event]
    _parts: dict[frozenset[str], Part] = attrs.field(factory=dict, init=False)
    _audiences: frozenset[str] | None = attrs.field(default=None, init=False)

    @property
    def audiences(self) -> frozenset[str]:
        """All that it holds something of."""
        if self._audiences is None:
            of_members = {member.audience for member in self.members}
            self._audiences = frozenset(of_members | self._own_audiences())
        return self._audiences

    def part(self, readable: frozenset[str] | None = None) -> Part:
        """What a turn that may read those audiences sees of it. None is all of it."""
        visible = self._audiences or self.audiences  # this runs for every block before every request
        if readable is not None and not visible <= readable:
            visible &= readable
        part = self._parts.get(visible)
        if part is None:
            messages = self._messages(visible) if visible else ()
            part = self._parts[visible] = Part(messages, sum(map(_tokens_of, messages)))
        return part

    def changed(self) -> None:
        """Call it after changing the event or the members."""
        self._parts.clear()
        self._audiences = None

    @abstractmethod
    def transcript(self, audience: str) -> list[str]:
        """For a recap. It is plainer than a request, since a model copies ids and headings into its notes."""

    @abstractmethod
    def _own_audiences(self) -> set[str]:
        """Those of the event itself, apart from its members."""

    @abstractmethod
    def _messages(self, visible: frozenset[str]) -> tuple[Message, ...]: ...


def _tokens_of(message: Message) -> int:
    calls = "".join(call.name + call.arguments for call in message.calls)
    return estimate_tokens(message.text + calls) + _TOKENS_AROUND_A_MESSAGE


def followed_by_pictures(part: Part, caption: str, images: Sequence[Image]) -> Part:
    """Most protocols take a picture only in a user's message, so those of a result or a briefing get their own."""
    message = Message("user", f"[PICTURES] {caption}", tuple(images))
    return Part((*part.messages, message), part.tokens + _tokens_of(message) + IMAGE_TOKENS * len(images))
