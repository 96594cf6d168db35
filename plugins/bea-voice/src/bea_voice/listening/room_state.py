"""What the listeners of one room share."""

import attrs

import bea
from bea_voice.floor import Floor


@attrs.define(eq=False)
class RoomState:
    """This knows where a room is, who is in it and who is talking.

    Attributes:
        present: the `platform:id` of everyone who has a listener here.
        lines_heard: how many of their lines she has perceived.
    """

    host: bea.Host
    floor: Floor
    conversation: str
    private: bool
    place: str
    present: set[str] = attrs.field(init=False, factory=set)
    lines_heard: int = attrs.field(init=False, default=0)
    _talking: set[str] = attrs.field(init=False, factory=set)

    @property
    def audience(self) -> str:
        return self.conversation if self.private else bea.PUBLIC

    def is_alone_with(self, author: bea.Author) -> bool:
        return self.present <= {author.key}

    def note_talking(self, author: bea.Author, *, talking: bool) -> None:
        """Publish `voice.talking`, if this is a change."""
        if talking == (author.key in self._talking):
            return
        if talking:
            self._talking.add(author.key)
        else:
            self._talking.remove(author.key)
        data = {"talking": talking, "anyone": bool(self._talking)}
        self.host.publish(
            bea.Event("voice.talking", data=data, conversation=self.conversation, audience=self.audience, author=author)
        )
