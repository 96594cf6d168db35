"""The messages of a request: the recaps, the past word for word, and then this turn."""

import math
from collections.abc import Sequence

import attrs

from bea._contract.events import MIXED, PUBLIC, Event
from bea._contract.text import clip, estimate_tokens, label, quote
from bea._contract.turn import View
from bea._core.window.block import Block, Part
from bea.llm import Message

# What does not fit is left out in the order of its rank. A past block's rank is its seq.
_THIS_TURN = 2**61
_ALWAYS_KEPT = 2**62
_SMALLEST_STRIDE = 64
_MAX_REMEMBERED_OPENINGS = 50
_ONLY_PUBLIC = frozenset([PUBLIC])
_TRIMMED = Message("user", "[EARLIER] Some of what came before is left out here.")


class RecapMessages:
    """Gives the same Message object for the same recaps, since providers cache their work by object."""

    def __init__(self) -> None:
        self._parts: dict[str, Part] = {}

    def part(self, recaps: Sequence[Event], tokens_each: int) -> Part:
        text = "\n".join(show_recap(recap, tokens_each) for recap in recaps)
        if not text:
            return Part()
        if text not in self._parts:
            if len(self._parts) > _MAX_REMEMBERED_OPENINGS:
                self._parts.clear()
            shown = tuple(attrs.evolve(recap, text=clip(recap.text, tokens_each)) for recap in recaps)
            self._parts[text] = Part((Message("user", text, events=shown),), estimate_tokens(text))
        return self._parts[text]


@attrs.frozen
class Past:
    """What the journal holds from before a turn.

    Attributes:
        recaps: the latest of each audience, oldest first.
        own_recap: in a strict private turn, that of its conversation.
        as_of: the newest seq that had been applied to the blocks.
    """

    blocks: Sequence[Block]
    recaps: Sequence[Event]
    own_recap: Event | None = None
    recap_messages: RecapMessages = attrs.Factory(RecapMessages)
    as_of: int = 0


def build_history(past: Past, this_turn: Sequence[Part], view: View, tokens: int) -> Part:
    """As much as the view may read and the tokens hold. The oldest is left out first, and the newest part never."""
    opening = past.recap_messages.part(opening_recaps(past.recaps, view, tokens // 12), tokens // 4)
    readable = _ONLY_PUBLIC if view.strict else None
    ranked = [(block.event.seq, block.part(readable)) for block in past.blocks]
    if view.conversation:
        # The private conversation comes after all that is public, so that public turns share that prefix.
        if past.own_recap and past.own_recap.text:
            ranked.append((_ALWAYS_KEPT, past.recap_messages.part([past.own_recap], tokens // 8)))
        own = frozenset([view.conversation])
        ranked += [(block.event.seq, block.part(own)) for block in past.blocks]
    ranked += [(_THIS_TURN + place, part) for place, part in enumerate(this_turn[:-1])]
    if this_turn:
        ranked.append((_ALWAYS_KEPT, this_turn[-1]))

    lowest = _lowest_rank_kept(ranked, tokens - opening.tokens)
    parts = [opening, *(part for rank, part in ranked if rank >= lowest)]
    messages = [message for part in parts for message in part.messages]
    if messages and messages[0].role != "user":
        messages.insert(0, _TRIMMED)
    return Part(tuple(messages), sum(part.tokens for part in parts))


def opening_recaps(recaps: Sequence[Event], view: View, private_tokens: int) -> list[Event]:
    """The public recap. Under `shared`, as many of the latest private ones as have room follow it."""
    written = [recap for recap in recaps if recap.text]
    public = [recap for recap in written if recap.audience == PUBLIC]
    if view.strict:
        return public
    private: list[Event] = []
    for recap in reversed(written):
        if recap.audience != PUBLIC:
            private_tokens -= estimate_tokens(recap.text)
            if private_tokens < 0:
                break
            private.insert(0, recap)
    return public + private


def show_recap(recap: Event, tokens: int) -> str:
    words = quote(clip(recap.text, tokens))
    if recap.audience == PUBLIC:
        return f"[EARLIER] {words}"
    if recap.audience == MIXED:
        return f"[EARLIER] What you did: {words}"
    return f"[EARLIER] In private, in {label(recap.audience)}: {words}"


def _lowest_rank_kept(ranked: Sequence[tuple[int, Part]], tokens: int) -> int:
    """The past is cut in large strides, so that the requests between two cuts share a prefix."""
    excess = sum(part.tokens for _, part in ranked) - tokens
    if excess <= 0:
        return 0
    quarter = max(tokens, 4) / 4
    stride = max(_SMALLEST_STRIDE, 2 ** int(math.log2(quarter)))
    whole_strides = math.ceil(excess / stride) * stride
    dropped = 0
    for rank, part in sorted(ranked, key=lambda entry: entry[0]):
        enough = excess if rank >= _THIS_TURN else whole_strides
        if rank == _ALWAYS_KEPT or dropped >= enough:
            return rank
        dropped += part.tokens
    return _ALWAYS_KEPT
