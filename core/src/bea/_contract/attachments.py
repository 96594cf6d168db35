"""Pictures and files that a tool's result or a briefing brings."""

import hashlib
import re

from attrs import field, frozen

from bea._contract.events import Image
from bea._contract.storable import whole_characters

MAX_FILE_BYTES = 9_000_000  # what Discord takes from anyone, with room to spare
MAX_ATTACHMENTS = 4
ID_LENGTH = 10


def _plain_name(name: str) -> str:
    return re.sub(r"[^\w. -]+", "_", name)[-100:].strip(". ") or "file"


@frozen
class File:
    """A file of up to 9 MB that she may send. The model does not read it. Its name is never used as a path."""

    name: str = field(converter=_plain_name)
    media_type: str
    data: bytes = field(repr=False, converter=bytes)

    def __attrs_post_init__(self) -> None:
        if not re.fullmatch(r"[\w.+-]{1,100}/[\w.+-]{1,100}", self.media_type, re.ASCII):
            raise ValueError(f"a media type is written as text/plain, not {self.media_type[:100]!r}")
        if len(self.data) > MAX_FILE_BYTES:
            raise ValueError(f"a file may have {MAX_FILE_BYTES:,} bytes, not {len(self.data):,}")


Attachment = Image | File


@frozen(init=False)
class Shown:
    """Text with up to four pictures or files. A tool or a briefing may return it in place of text.

    She sees the pictures, or reads a description of them if her model takes none. Whatever a tool brings, she can
    attach to a message.
    """

    text: str
    attachments: tuple[Image | File, ...]

    def __init__(self, text: str, *attachments: Image | File) -> None:
        if len(attachments) > MAX_ATTACHMENTS or not all(isinstance(each, Image | File) for each in attachments):
            raise ValueError(f"bea.Shown takes a text and up to {MAX_ATTACHMENTS} bea.Image or bea.File objects")
        self.__attrs_init__(whole_characters(text), attachments)

    @property
    def images(self) -> tuple[Image, ...]:
        """The attachments that are pictures."""
        return tuple(each for each in self.attachments if isinstance(each, Image))


def hash_of(attachment: Attachment) -> str:
    """What it is stored under. The start of it is the id that she is shown."""
    return hashlib.sha256(attachment.data).hexdigest()
