"""Building a request. It is a pure function of the journal, the prompts and the tools."""

from collections.abc import Mapping, Sequence

import attrs

from bea._contract.events import Event, Image
from bea._contract.text import estimate_tokens
from bea._contract.turn import View
from bea._core.models.member import Limits
from bea._core.models.turn_request import TurnRequest
from bea._core.window.block import Part, followed_by_pictures
from bea._core.window.briefing import Briefing
from bea._core.window.history import Past, build_history
from bea._core.window.preamble import Instructions, build_preamble


@attrs.frozen
class Moment:
    """Where a turn stands at one step. With only a view, it is the quiet before any turn.

    Attributes:
        turn: the turn's id.
        answer_by: each conversation of the turn, and the tool that reaches it.
        waiting: the turn's lines that she has not dealt with, most pressing first.
        owes_answer: someone addressed her, and nothing has reached them yet.
        half_answered: addressed lines to which she has said something, with more to follow.
        older_recaps: by private audience, the recaps that are too old to open the window.
        images: those that the briefing brings.
    """

    view: View
    turn: str = ""
    briefing: Briefing = attrs.Factory(Briefing)
    answer_by: Mapping[str, str] = attrs.Factory(dict)
    waiting: tuple[Event, ...] = ()
    owes_answer: bool = False
    half_answered: tuple[Event, ...] = ()
    older_recaps: Mapping[str, str] = attrs.Factory(dict)
    images: tuple[Image, ...] = ()


@attrs.frozen
class BuiltRequest:
    """A request, with its estimated size, that of its preamble, and as much of the briefing as it holds."""

    request: TurnRequest
    tokens: int
    preamble_tokens: int
    briefing: Briefing


def build_request(
    instructions: Instructions, past: Past, this_turn: Sequence[Part], moment: Moment, limits: Limits
) -> BuiltRequest:
    """Laid out for caching: what changes least comes first. The past gets the room that the rest leaves."""
    preamble = build_preamble(instructions, limits)
    notes = (*moment.briefing.notes, *_older_recaps(moment, limits))
    briefing = attrs.evolve(moment.briefing, notes=notes).clipped(limits.tokens // 6)
    briefing_text = briefing.text()
    fixed_tokens = preamble.tokens + estimate_tokens(briefing_text)
    if moment.images and limits.sees_in_a_turn and this_turn:
        this_turn = [
            *this_turn[:-1],
            followed_by_pictures(this_turn[-1], "They come with your briefing.", moment.images),
        ]
    history = build_history(past, this_turn, moment.view, limits.tokens - limits.reply_tokens - fixed_tokens)
    request = TurnRequest(
        system=preamble.system,
        tools=preamble.tools,
        messages=history.messages,
        briefing=briefing_text,
        max_tokens=limits.reply_tokens,
        answer_by=moment.answer_by,
        name=instructions.persona.name,
        turn=moment.turn,
        waiting=moment.waiting,
        owes_answer=moment.owes_answer,
        half_answered=moment.half_answered,
        notes="\n".join(briefing.notes),
        now=briefing.now,
        plain_chat=limits.plain_chat,
    )
    return BuiltRequest(request, fixed_tokens + history.tokens, preamble.tokens, briefing)


def _older_recaps(moment: Moment, limits: Limits) -> list[str]:
    """A plain chat shows the same notes with every question, so it gets only a recap that all who wait may read."""
    if not limits.plain_chat:
        return list(moment.older_recaps.values())
    audiences = {line.audience for line in moment.waiting}
    return [text for audience, text in moment.older_recaps.items() if audiences == {audience}]
