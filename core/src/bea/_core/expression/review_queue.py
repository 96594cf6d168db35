"""Her public lines while they wait for review.

Such a line is journalled as `held`, which no outlet gets and memory does not keep. If it passes, it is journalled
again as speech or a message, in the transaction that ends its wait. So a crash airs nothing that was not passed.
"""

import contextlib
import math
from collections.abc import Sequence

import anyio
import attrs
from anyio.abc import TaskGroup

from bea._contract.clock import Clock, Signal
from bea._contract.errors import StorageError, ToolError
from bea._contract.events import MAX_TEXT_CHARACTERS, PUBLIC, Event, new_id
from bea._contract.storable import whole_characters
from bea._contract.text import quote
from bea._contract.utterance import Utterance
from bea._core.expression.directory import Directory
from bea._core.expression.playback import Playback, shares_a_word
from bea._core.expression.speech import Speech, with_mood_tags
from bea._core.guard.guard import Guard
from bea._core.guard.reviewers import Reviewers
from bea._core.journal import rows
from bea._core.journal.audiences import is_known_as_private
from bea._core.journal.journal import Journal
from bea._core.journal.moderation import Moderation
from bea._core.journal.notices import Notices
from bea._core.skills.dispatch import Dispatcher

_MAX_WAITING = 200
_NEARBY_EVENTS = 1000
_STAGE = ""
_WAS_DROPPED = "That did not pass review, and nobody got it."
_WAS_CHANGED = "A moderator changed your words. Only these went out."


@attrs.define
class _Waiting:
    """A held line. Cancelling `scope` drops it."""

    line: Event
    scope: anyio.CancelScope = attrs.Factory(anyio.CancelScope)


class ReviewQueue:
    """Sees each held line through, from the journal to its outlet or to nowhere."""

    def __init__(
        self,
        reviewers: Reviewers,
        guard: Guard,
        playback: Playback,
        journal: Journal,
        dispatcher: Dispatcher,
        moderation: Moderation,
        notices: Notices,
        clock: Clock,
        tasks: TaskGroup,
    ) -> None:
        self._reviewers = reviewers
        self._guard = guard
        self._playback = playback
        self._journal = journal
        self._dispatcher = dispatcher
        self._moderation = moderation
        self._notices = notices
        self._clock = clock
        self._tasks = tasks
        self._waiting: dict[int, _Waiting] = {}
        self.changed = Signal()

    async def start(self) -> None:
        """Take up what was waiting at the last stop, and from now on whatever is journalled."""
        self._journal.listen(self._follow)
        self._follow(await self._journal.pending("held"))

    async def takes_speech(self, room: str | None) -> bool:
        return room is None and bool(self._reviewers.names) and await self._reviewers.wait_in(_STAGE) is not None

    async def held(self, line: Event) -> Event | None:
        """What to journal in place of her speech or message, if that must wait. Raises ToolError."""
        if not self._reviewers.names or await self._is_private(line):
            return None
        seconds = await self._reviewers.wait_in(line.conversation)
        if seconds is None:
            return None
        if len(self._waiting) >= _MAX_WAITING:
            raise ToolError("Too many of your lines are waiting for review. Stay silent for now.")
        until = self._clock.now() + seconds if math.isfinite(seconds) else None
        data = {**line.data, "as": line.type, "pending": True, "until": until}
        return attrs.evolve(line, type="held", data=data, seq=0)

    def has_lines_due_soon(self, turn: str | None) -> bool:
        """Those that wait for a person do not count."""
        lines = (waiting.line for waiting in self._waiting.values())
        return any(math.isfinite(line.until) and turn in (None, line.turn) for line in lines)

    def drop_turn(self, turn: str, *, echoing: str = "") -> None:
        """Its lines, or only those that share a word with `echoing`."""
        for waiting in self._waiting.values():
            if waiting.line.turn == turn and shares_a_word(waiting.line.text, echoing):
                waiting.scope.cancel()

    async def _is_private(self, line: Event) -> bool:
        """A place that she has never heard from may be a public channel."""
        return line.audience != PUBLIC and await is_known_as_private(line.conversation, self._journal.reader)

    def _follow(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.type == "held" and event.seq not in self._waiting:
                self._waiting[event.seq] = _Waiting(event)
                self._tasks.start_soon(self._see_through, self._waiting[event.seq])
            elif event.type == "forgotten" and self._waiting:
                self._tasks.start_soon(self._drop_the_forgotten)

    async def _drop_the_forgotten(self) -> None:
        waiting = dict(self._waiting)
        with contextlib.suppress(StorageError):
            kept = {line.seq for line in await self._journal.reader.get(waiting)}
            for seq in waiting.keys() - kept:
                waiting[seq].scope.cancel()

    async def _see_through(self, waiting: _Waiting) -> None:
        line = waiting.line
        try:
            async with anyio.create_task_group() as preparing:
                utterance = await self._prepared(line, preparing) if line.airs_as == "speech" else None
                words = None
                with waiting.scope:
                    words = await self._words_that_pass(line)
                with contextlib.suppress(StorageError):  # the owner is told of the disk, and the line stays held
                    await self._settle(line, words, utterance)
                preparing.cancel_scope.cancel()
        finally:
            del self._waiting[line.seq]
            self.changed.ring()

    async def _prepared(self, line: Event, preparing: TaskGroup) -> Utterance:
        """The line in clauses, which a voice may synthesize meanwhile."""
        await self._guard.skills.are_ready()
        utterance = await self._utterance_of(line, line.text)
        for route in (await Directory.gather(self._dispatcher)).speaking_in(None):
            preparing.start_soon(self._playback.prepare, utterance, route)
        return utterance

    async def _utterance_of(self, line: Event, words: str) -> Utterance:
        utterance = Utterance(line.mood, None, line.turn)
        gestures = "".join(f"<do:{name}>" for name in line.data.get("gestures", ()))
        if words == line.text:  # an edit would move their places
            words = with_mood_tags(words, line.data.get("moods", ()))
        await Speech(utterance, self._guard, start=lambda utterance: None).write(gestures + words, whole=True)
        utterance._finish()
        return utterance

    async def _words_that_pass(self, line: Event) -> str | None:
        words = await self._reviewers.decide(line)
        words = whole_characters(words or "").strip()[:MAX_TEXT_CHARACTERS]
        if not words:
            return None
        await self._moderation.until_unpaused()
        objection = await self._guard.objection(words)  # they may have been edited, or a term blocked meanwhile
        if objection:
            self._notices.tell(f"A line that had passed review was held back, because {objection}.")
            return None
        await self._moderation.until_unpaused()  # the guard may have taken a while
        return words

    async def _settle(self, line: Event, words: str | None, utterance: Utterance | None) -> None:
        if utterance and words and words != utterance.text:
            utterance = await self._utterance_of(line, words)
            words = utterance.text
        amendments = [rows.amendment(line, "reviewed")]
        if line.notice and words != line.text:
            amendments += await self._correct_calls_behind(line, words)
        if not words:
            await self._journal.append(*amendments)
            return
        aired = _as_aired(line, words, utterance.id if utterance else new_id())
        record, *_ = await self._journal.append(aired, *amendments)
        if utterance:
            self._playback.start(utterance, (await Directory.gather(self._dispatcher)).speaking_in(None))
            self._playback.finish(utterance, record)

    async def _correct_calls_behind(self, post: Event, words: str | None) -> list[Event]:
        """She may have given the words to a tool that posted them. Her window must not keep those either."""
        calls = await self._journal.reader.read(after=post.seq - _NEARBY_EVENTS, types=["call"], limit=_NEARBY_EVENTS)
        result = f"{_WAS_CHANGED} {quote(words)}" if words else _WAS_DROPPED
        behind = [call for call in calls if post.text in call.call.arguments.values() and not call.amended]
        return [rows.amendment(call, "reviewed", result) for call in behind]


def _as_aired(line: Event, words: str, id: str) -> Event:
    data = {
        key: value for key, value in line.data.items() if key not in ("as", "until", "settles", "gestures", "moods")
    }
    data |= {"held": line.seq, "pending": line.airs_as != "speech"}
    if words != line.text and "call" in data:
        data["call"] = {**data["call"], "result": _WAS_CHANGED}
    return attrs.evolve(line, type=line.airs_as, text=words, data=data, id=id, seq=0, ts=0.0)
