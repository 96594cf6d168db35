"""IRC's lines, with Twitch's tags."""

import re
from collections.abc import Mapping

from attrs import frozen

MAX_CHARACTERS = 500
SHIELD = "· "
"""Put before what Twitch, or another bot, would take for a command."""

_ESCAPE = re.compile(r"\\(.?)", re.DOTALL)
_ESCAPES = {":": ";", "s": " ", "r": "\r", "n": "\n"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f]+")
_COMMAND = re.compile(r"[\s\u00ad\u034f\u200b-\u200f\u2060-\u2064\ufeff\U000e0000-\U000e007f]*[./!]")
_MESSAGE_ID = re.compile(r"[0-9a-f-]{36}")


@frozen
class Line:
    command: str
    parameters: tuple[str, ...]
    nick: str
    tags: Mapping[str, str]

    @property
    def text(self) -> str:
        """What follows the channel."""
        return self.parameters[-1] if len(self.parameters) > 1 else ""

    def number(self, tag: str) -> int:
        value = self.tags.get(tag, "")
        return int(value) if value.isdecimal() and len(value) < 16 else 0


def parse(raw: str) -> Line:
    """Only the ASCII space divides a line: a wide one belongs to its value."""
    tags, nick = {}, ""
    if raw.startswith("@"):
        listed, _, raw = raw[1:].partition(" ")
        for tag in listed.split(";"):
            name, _, value = tag.partition("=")
            tags[name] = _ESCAPE.sub(lambda found: _ESCAPES.get(found[1], found[1]), value) if "\\" in value else value
    if (raw := raw.lstrip(" ")).startswith(":"):
        source, _, raw = raw[1:].partition(" ")
        nick = source.partition("!")[0].lower()
    middle, colon, trailing = raw.partition(" :")
    command, *parameters = [*filter(None, middle.split(" "))] or [""]
    return Line(command.upper(), (*parameters, trailing) if colon else tuple(parameters), nick, tags)


def privmsg(channel: str, text: str, reply_to: str | None) -> str:
    """One line that is text, whatever she wrote."""
    text = _CONTROL.sub(" ", text).strip()
    tags = f"@reply-parent-msg-id={reply_to} " if reply_to and _MESSAGE_ID.fullmatch(reply_to) else ""
    return f"{tags}PRIVMSG #{channel} :{SHIELD if _COMMAND.match(text) else ''}{text}"
