"""Gathering again what a past step's request was made of."""

import re
from collections.abc import Awaitable, Callable, Sequence

import anyio
import attrs

from bea._contract.clock import Clock
from bea._contract.events import MIXED, PUBLIC, Event
from bea._contract.text import label
from bea._contract.turn import View
from bea._core.journal.journal import Journal
from bea._core.mind.turn_input import TurnInput
from bea._core.models.member import Limits
from bea._core.window.archive import InstructionArchive
from bea._core.window.block import Block
from bea._core.window.briefing import Briefing, describe_places, time_in_words
from bea._core.window.history import Past
from bea._core.window.loading import BLOCKS_PER_PAGE, read_blocks, read_recaps
from bea._core.window.preamble import Instructions
from bea._core.window.recipe import Recipe
from bea._core.window.request import BuiltRequest, Moment, build_request

_FROM_BEFORE = "It is from before requests were stored, so it is rebuilt with today's prompts."
_NO_INSTRUCTIONS = "Its prompts are no longer stored, so it is rebuilt with today's."
_NOT_THE_SAME = (
    "Its request is not exactly as it was: something in it has been deleted, forgotten or has grown too old."
)


@attrs.frozen
class Rebuilt:
    """All that `build_request` was given for one step.

    Attributes:
        limits: those of the model that it went to.
        caveat: how it differs from what was sent, or "".
    """

    instructions: Instructions
    past: Past
    turn: TurnInput
    moment: Moment
    limits: Limits
    caveat: str = ""

    def build(self, limits: Limits) -> BuiltRequest:
        return build_request(self.instructions, self.past, self.turn.parts_for(limits), self.moment, limits)


class Rebuilder:
    """It only reads. `todays` gives the instructions and limits for a step that has none on record."""

    def __init__(
        self,
        journal: Journal,
        archive: InstructionArchive,
        clock: Clock,
        todays: Callable[[], Awaitable[tuple[Instructions, Limits]]],
    ) -> None:
        self._journal = journal
        self._archive = archive
        self._clock = clock
        self._todays = todays

    async def rebuild(self, first_frame: Event, step: Event) -> Rebuilt:
        stored = Recipe.of(step)
        own_blocks = await read_blocks(
            self._journal, first_frame.seq - 1, step.seq, newest=False, as_of=stored.as_of if stored else step.seq
        )
        turn = TurnInput([block for block in own_blocks if block.event.turn == step.turn])
        await self.load_images(turn)
        recipe = stored or await self._guess_recipe(turn, first_frame, step)

        instructions = await self._archive.load(recipe.instructions)
        caveat = ""
        if instructions is None:
            instructions, _ = await self._todays()
            caveat = _NO_INSTRUCTIONS if stored else _FROM_BEFORE
        past = await self._past(recipe, first_frame)
        rebuilt = Rebuilt(instructions, past, turn, await self.moment(turn, step, recipe), recipe.limits, caveat)
        # In a thread, since every block of the window is put into words for the first time.
        built = await anyio.to_thread.run_sync(rebuilt.build, recipe.limits)
        if built.tokens != recipe.tokens and not caveat:
            return attrs.evolve(rebuilt, caveat=_NOT_THE_SAME)
        return rebuilt

    async def load_images(self, turn: TurnInput) -> None:
        await turn.load_images(self._journal.reader)

    async def moment(self, turn: TurnInput, step: Event, recipe: Recipe) -> Moment:
        lines = turn.lines
        tools = dict.fromkeys(recipe.aloud, "speak") | dict.fromkeys(recipe.written, "send_message")
        tool_there = {line.conversation: tools[line.seq] for line in lines if line.seq in tools}
        answer_by = {
            line.conversation: tool_there[line.conversation] for line in lines if line.conversation in tool_there
        }
        if step.briefing and recipe.sections:
            briefing = Briefing.from_text(step.briefing, recipe.sections)
        else:  # forgetting has cleared it, or its parts were not marked
            notes = [part for part in step.briefing.split("\n\n") if not part.startswith(("[RIGHT NOW]", "[WHERE YOU"))]
            now = time_in_words(self._clock.local(step.ts))
            briefing = Briefing(now, describe_places(lines, answer_by), tuple(filter(None, notes)))
        is_private = not recipe.shared and step.audience != PUBLIC
        return Moment(
            View(strict=not recipe.shared, conversation=step.audience if is_private else None),
            step.turn,
            briefing,
            answer_by,
            waiting=tuple(line for line in lines if line.seq in recipe.waiting),
            owes_answer=recipe.owes_answer,
            half_answered=tuple(line for line in lines if line.seq in recipe.half_answered),
            images=tuple(await self._journal.reader.images(step.seq)) if step.image_count else (),
        )

    async def _past(self, recipe: Recipe, first_frame: Event) -> Past:
        blocks: list[Block] = []
        while recipe.first:
            before = blocks[0].event.seq if blocks else first_frame.seq
            page = await read_blocks(self._journal, recipe.first - 1, before, newest=True, as_of=recipe.as_of)
            blocks = page + blocks
            # Where no recipe says how far the window reached, there may be no end to it.
            is_enough = not recipe.tokens and _tokens_in(blocks) > recipe.limits.tokens
            if len(page) < BLOCKS_PER_PAGE or is_enough:
                break
        own = await self._journal.reader.get([recipe.own_recap])
        return Past(blocks, await read_recaps(self._journal, recipe.recap), own[0] if own else None)

    async def _guess_recipe(self, turn: TurnInput, first_frame: Event, step: Event) -> Recipe:
        """For a step of format 1: as if she had started just before it."""
        _, limits = await self._todays()
        handoffs = await self._journal.reader.read(types=["handoff"], before=first_frame.seq, limit=1, newest=True)
        recaps = await read_recaps(self._journal, first_frame.seq)
        is_private = step.audience not in (PUBLIC, MIXED)
        aloud = [line.seq for line in turn.lines if _was_answered_aloud(line, step)]
        return Recipe(
            first=handoffs[0].through + 1 if handoffs else 1,
            recap=first_frame.seq,
            own_recap=next((recap.seq for recap in recaps if is_private and recap.audience == step.audience), 0),
            as_of=step.seq,
            shared=step.audience == MIXED,
            limits=limits,
            aloud=aloud,
            written=[line.seq for line in turn.lines if line.seq not in aloud],
            waiting=[line.seq for line in turn.lines],
            owes_answer=any(line.author for line in turn.addressed),
        )


def _was_answered_aloud(line: Event, step: Event) -> bool:
    """In format 1, only the briefing's text tells."""
    return bool(re.search(rf"(?m)^{re.escape(label(line.conversation))}[ :].* with speak$", step.briefing))


def _tokens_in(blocks: Sequence[Block]) -> int:
    return sum(block.part().tokens for block in blocks)
