"""Measuring text, and keeping it text inside a prompt."""

import json
import math
import re
import unicodedata

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""Scripts in which a word need not stand between spaces, for a `regex` character class."""

BYTES_PER_TOKEN = 3.6  # a little cautious for English; reported usage corrects it per model

# What JSON leaves alone but could start a new line, reorder one, or hide from people.
_SLY = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ACCENT_OR_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}\u0300-\u036f\u20d0-\u20ff]")
_LABEL = re.compile(r"[\w:/.#@+=-]+", re.ASCII)


def quote(text: str) -> str:
    """Someone's words as one quoted line, which cannot pass for anything but a quotation in a prompt."""
    quoted = json.dumps(text, ensure_ascii=False).replace("<|", "<\\u007c")  # chat templates' own tokens
    return _SLY.sub(lambda match: json.dumps(match[0])[1:-1], quoted)


def what_it_shows(description: str) -> str:
    """To follow a line or a result whose pictures a model has described."""
    return f" [picture: {quote(description)}]" if description else ""


def printable(text: str) -> str:
    """For a terminal: without the control characters with which text could move the cursor or hide."""
    return _CONTROL.sub("", text)


def fold(text: str) -> str:
    """For comparing words: without differences of letter case, width, accents or invisible characters."""
    if text.isascii():
        return text.lower()
    taken_apart = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", _ACCENT_OR_INVISIBLE.sub("", taken_apart))


def label(name: str) -> str:
    """An id or a conversation, quoted only if it needs to be."""
    return name if _LABEL.fullmatch(name) else quote(name)


def estimate_tokens(text: str) -> int:
    """About how many tokens a model makes of the text."""
    return math.ceil(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def clip(text: str, tokens: int) -> str:
    """The text, or as much of its start as fits the tokens, with a note of how much was cut."""
    if estimate_tokens(text) <= tokens:
        return text
    kept = text.encode(errors="replace")[: max(0, int((tokens - 12) * BYTES_PER_TOKEN))].decode(errors="ignore")
    return f"{kept}… ({len(text) - len(kept):,} more characters)"


def how_long(seconds: float) -> str:
    """A span of time in round words, such as "3 hours"."""
    for size, unit in ((86400, "days"), (3600, "hours"), (60, "minutes")):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} seconds"
