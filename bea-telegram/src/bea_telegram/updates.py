"""What happens in Telegram, whichever client reports it."""

from collections.abc import Awaitable, Callable
from typing import Literal

from attrs import frozen

import bea

MediaKind = Literal["photo", "sticker", "voice note", "video", "file"]


@frozen
class Chat:
    id: int
    topic: int | None = None
    title: str = ""
    username: str = ""

    @classmethod
    def of(cls, conversation: str) -> "Chat":
        chat, _, topic = conversation.removeprefix("telegram:").partition("/")
        try:
            return cls(int(chat), int(topic) if topic else None)
        except ValueError:
            raise bea.DeliveryError("A Telegram conversation is telegram:<chat id>.", final=True) from None

    @property
    def conversation(self) -> str:
        return f"telegram:{self.id}" + f"/{self.topic}" * bool(self.topic)

    @property
    def is_direct(self) -> bool:
        return self.id > 0


@frozen
class Sender:
    id: int
    name: str
    bot: bool = False


@frozen
class Media:
    kind: MediaKind
    label: str
    """A sticker's emoji, or a file's name."""
    media_type: str
    size: int
    download: Callable[[], Awaitable[bytes]]


@frozen
class Post:
    chat: Chat
    sender: Sender
    id: int
    ts: float
    text: str
    media: Media | None = None
    for_her: bool = False
    """It mentions her, or replies to her."""
    replying_to: str = ""
    """The text of the message that it answers."""
    forwarded: bool = False
    edited: bool = False


@frozen
class Reaction:
    chat: Chat
    sender: Sender
    message_id: int
    ts: float
    emoji: str


@frozen
class Press:
    """Of a button."""

    sender_id: int
    data: str
    answer: Callable[[str], Awaitable[object]]


@frozen
class Move:
    """A group has become a supergroup, with a new id."""

    old: int
    new: int


Update = Post | Reaction | Press | Move
