"""IRC's lines, with Twitch's tags.

irctokens does the same, but takes four times as long over a line of chat, and raises on a blank one.
"""

import re
from collections.abc import Mapping

from attrs import frozen

MAX_CHARACTERS = 500
COMMAND_GUARD = "· "
"""Put before what Twitch, or another bot, would take for a command."""

_ESCAPE = re.compile(r"\\(.?)", re.DOTALL)
_ESCAPES = {":": ";", "s": " ", "r": "\r", "n": "\n"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f]+")
_COMMAND = re.compile(r"[\s\u00ad\u034f\u200b-\u200f\u2060-\u2064\ufeff\U000e0000-\U000e007f]*[./!]")
_MESSAGE_ID = re.compile(r"[0-9a-f-]{36}")


@frozen
class Line:
    """This is one line from the server, taken apart."""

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
    """Read `@tags :source COMMAND parameters :text`. Only the ASCII space divides a line, and nothing raises."""
    tags = {}
    if raw.startswith("@"):
        listed, _, raw = raw[1:].partition(" ")
        tags = _parse_tags(listed)
    raw = raw.lstrip(" ")
    nick = ""
    if raw.startswith(":"):
        source, _, raw = raw[1:].partition(" ")
        nick = source.partition("!")[0].lower()
    middle, has_text, text = raw.partition(" :")
    words = [word for word in middle.split(" ") if word]
    command = words.pop(0).upper() if words else ""
    if has_text:
        words.append(text)
    return Line(command, tuple(words), nick, tags)


def _parse_tags(listed: str) -> dict[str, str]:
    tags = {}
    for tag in listed.split(";"):
        name, _, value = tag.partition("=")
        if "\\" in value:
            value = _ESCAPE.sub(lambda found: _ESCAPES.get(found[1], found[1]), value)
        tags[name] = value
    return tags


def privmsg(channel: str, text: str, reply_to: str | None) -> str:
    """One line that is text, whatever she wrote."""
    text = _CONTROL.sub(" ", text).strip()
    if _COMMAND.match(text):
        text = COMMAND_GUARD + text
    tags = f"@reply-parent-msg-id={reply_to} " if reply_to and _MESSAGE_ID.fullmatch(reply_to) else ""
    return f"{tags}PRIVMSG #{channel} :{text}"
