"""Marking where a cached prefix ends, for the providers that cache only up to a mark."""

import json

from bea.llm import Request
from bea_providers.wires.transcript import Json, encode

ANTHROPIC_MARK: Json = {"cache_control": {"type": "ephemeral"}}
OPENAI_MARK: Json = {"prompt_cache_breakpoint": {"mode": "explicit"}}
ONLY_AT_MARKS: Json = {"prompt_cache_options": {"mode": "explicit"}}
"""Left to itself, OpenAI marks the last message. That is the briefing, which no later request repeats."""


def breakpoints(request: Request) -> set[int]:
    """The messages that end a cached prefix: three at most, as the system text takes the fourth mark.

    Anthropic looks back only 20 blocks from a mark, and OpenAI only at marks, so the last request's end is marked
    as well as this one's. So is the place before an image, because its message changes once the image is dropped.
    """
    if not request.tools:
        return set()  # a chore is asked once, so writing its text to the cache would only cost more
    messages = request.messages
    recent = range(len(messages) - 1, max(0, len(messages) - 100), -1)
    last_reply = next((i for i in recent if messages[i].role == "assistant"), 0)
    first_image = next((i for i in reversed(recent) if messages[i].images), 0)
    ends = {len(messages) - 1, last_reply - 1, first_image - 1}
    return {end for end in ends if end >= 0 and messages[end].role != "assistant"}


def marked(piece: bytes, mark: Json, text_type: str) -> bytes:
    """An encoded message or result, with the mark on its text. Only a text in a list of parts can carry one."""
    if not piece:
        return piece
    message = json.loads(piece)
    field = "output" if "output" in message else "content"
    if isinstance(message[field], str):
        message[field] = [{"type": text_type, "text": message[field]}]
    if not message[field][0]["text"]:
        return piece
    message[field][0] |= mark
    return encode(message)
