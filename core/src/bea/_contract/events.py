"""What goes into the journal, and what comes out."""

import enum
import math
import secrets
from collections.abc import Mapping
from typing import Any, Literal, get_args

from attrs import Factory, field, frozen

from bea._contract.storable import to_json, to_seconds
from bea._contract.storable import whole_characters as whole_characters

PUBLIC = "public"
"""The audience of whatever anyone may hear. A private audience is the key of its conversation."""

MIXED = "mixed"
"""The audience of what she wrote under `privacy: shared` with private text in view. `strict` never reads it."""

MAX_TEXT_CHARACTERS = 32_000
MAX_NAME_CHARACTERS = 200
MAX_IMAGES = 4
MAX_IMAGE_BYTES = 5_000_000
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")

Kind = Literal["chat", "voice", "event", "action", "idle"]
_KINDS = get_args(Kind)


def new_id() -> str:
    return secrets.token_hex(6)


class Trust(enum.IntEnum):
    GUEST = 0
    TRUSTED = 1
    OWNER = 2


def _short_name(instance: object, attribute: Any, value: str) -> None:
    if not 0 < len(value) <= MAX_NAME_CHARACTERS:
        raise ValueError(f"{attribute.name} must have 1 to {MAX_NAME_CHARACTERS} characters, not {len(value)}")


@frozen
class Author:
    """Someone on a platform. Take `trust` from the platform's own id, never from the name."""

    platform: str = field(converter=whole_characters)
    id: str = field(converter=whole_characters, validator=_short_name)
    name: str = field(converter=whole_characters, validator=_short_name)
    trust: Trust = field(default=Trust.GUEST, converter=Trust)
    bot: bool = field(default=False, converter=bool)

    @property
    def key(self) -> str:
        return f"{self.platform}:{self.id}"


@frozen
class Image:
    media_type: str
    data: bytes = field(repr=False)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.data, bytes | bytearray | memoryview):
            raise TypeError(f"an image's data must be bytes, not {type(self.data).__name__}")
        if self.media_type not in IMAGE_TYPES:
            raise ValueError(f"an image must be one of {', '.join(IMAGE_TYPES)}, not {self.media_type}")
        if len(self.data) > MAX_IMAGE_BYTES:
            raise ValueError(f"an image may have {MAX_IMAGE_BYTES:,} bytes, not {len(self.data):,}")

    @staticmethod
    def accepts(media_type: str, size: int) -> bool:
        """Whether such a file is worth downloading."""
        return media_type in IMAGE_TYPES and size <= MAX_IMAGE_BYTES


@frozen
class Perception:
    """Something a skill sensed. Input past the limits raises ValueError, and that of a wrong type TypeError.

    Attributes:
        conversation: `platform:channel`, with `/topic` where there is one.
        author: None for what nobody said, such as a game event.
        id: unique in the conversation; a second perception with the same id is dropped.
        kind: a `voice` line is known to be over, so it starts a turn without waiting for its burst.
        addressed: the platform says it is for her (a DM, a mention, a reply). The core finds her name itself.
        salience: 0 to 1, how much an unaddressed line matters here. At 0 it starts no turn, even the owner's.
        ts: when it happened, if not now: a datetime, or seconds since 1970.
        place: what people call the conversation, such as "#general".
        imported: history for her memory. It is never answered and never enters the window.
        data: JSON of the skill's own, kept in the event under `extra`.
        audience: follows from `private`. Set it, and `trust`, only to carry over those of an earlier turn.
    """

    text: str = field(converter=whole_characters)
    conversation: str = field(converter=whole_characters, validator=_short_name)
    author: Author | None = None
    id: str = field(factory=new_id, converter=whole_characters, validator=_short_name, kw_only=True)
    kind: Kind = field(default="chat", kw_only=True)
    private: bool = field(default=False, converter=bool, kw_only=True)
    addressed: bool = field(default=False, converter=bool, kw_only=True)
    salience: float = field(default=0.5, kw_only=True)
    ts: float | None = field(default=None, converter=to_seconds, kw_only=True)
    place: str = field(default="", converter=whole_characters, kw_only=True)
    images: tuple[Image, ...] = field(default=(), kw_only=True)
    imported: bool = field(default=False, kw_only=True)
    data: Mapping[str, Any] = field(factory=dict, converter=to_json, kw_only=True)
    audience: str = field(
        default=Factory(lambda self: self.conversation if self.private else PUBLIC, takes_self=True),
        converter=whole_characters,
        kw_only=True,
    )
    trust: Trust = field(
        default=Factory(lambda self: getattr(self.author, "trust", Trust.GUEST), takes_self=True),
        converter=Trust,
        kw_only=True,
    )

    def __attrs_post_init__(self) -> None:
        check_author(self.author)
        if self.kind not in _KINDS:
            raise ValueError(f"kind must be one of {', '.join(_KINDS)}, not {self.kind!r}")
        if not isinstance(self.salience, int | float) or not -math.inf < self.salience < math.inf:
            raise ValueError(f"salience must be a number from 0 to 1, not {self.salience!r}")
        if not isinstance(self.images, tuple | list) or not all(isinstance(each, Image) for each in self.images):
            raise TypeError("images must be a tuple of bea.Image")
        if len(self.text) > MAX_TEXT_CHARACTERS:
            raise ValueError(f"a line may have {MAX_TEXT_CHARACTERS:,} characters, not {len(self.text):,}")
        if len(self.images) > MAX_IMAGES:
            raise ValueError(f"a line may carry {MAX_IMAGES} images, not {len(self.images)}")
        check_conversation(self.conversation)


@frozen
class Event:
    """One row of the journal. docs/journal.md lists the types and their `data`.

    Attributes:
        seq: its place in the journal, never reused. 0 for a passing event, which is shown but not stored.
        turn: the turn that wrote it.
        target: the earlier event that it is about.
    """

    type: str = field(converter=whole_characters)
    text: str = field(default="", converter=whole_characters)
    data: Mapping[str, Any] = field(factory=dict, kw_only=True)
    conversation: str = field(default="", converter=whole_characters, kw_only=True)
    audience: str = field(default=PUBLIC, converter=whole_characters, kw_only=True)
    author: Author | None = field(default=None, kw_only=True)
    id: str = field(default="", converter=whole_characters, kw_only=True)
    turn: str = field(default="", converter=whole_characters, kw_only=True)
    target: int | None = field(default=None, kw_only=True)
    seq: int = field(default=0, kw_only=True)
    ts: float = field(default=0.0, kw_only=True)


def check_author(author: object) -> None:
    if not isinstance(author, Author | None):
        raise TypeError(f"author must be a bea.Author or None, not {type(author).__name__}")


def check_conversation(conversation: str) -> None:
    if not all(whole_characters(conversation).partition(":")) or len(conversation) > MAX_NAME_CHARACTERS:
        raise ValueError(f"a conversation is written platform:channel, not {conversation[:MAX_NAME_CHARACTERS]!r}")


def platform_of(conversation: str) -> str:
    return conversation.partition(":")[0]
