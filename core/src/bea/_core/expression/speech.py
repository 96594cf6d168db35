"""Turning a line that is still being written into guarded clauses."""

from collections.abc import Callable, Sequence

from bea._contract.events import Event
from bea._contract.moods import Mood, mood_named
from bea._contract.storable import whole_characters
from bea._contract.utterance import Clause, Utterance
from bea._core.guard.guard import Guard
from bea._core.text import clean
from bea._core.text.clauses import next_cut, opening_cut

MAX_SPEECH_CHARACTERS = 8000


class Speech:
    """One spoken line.

    `start` is called just before the first clause, so a line that is held back whole is never begun.
    """

    def __init__(self, utterance: Utterance, guard: Guard, start: Callable[[Utterance], None]) -> None:
        self.utterance = utterance
        self.begun = False
        self.objection: str | None = None
        self._guard = guard
        self._start = start
        self._tagged_mood: Mood | None = None
        self._taken = ""  # what has been cut into clauses
        self._released = ""
        self._waiting = ""  # a tail that could begin a blocked term

    async def write(self, text: str, *, whole: bool) -> None:
        """Give it the line so far."""
        text = clean.without_reasoning(whole_characters(text[:MAX_SPEECH_CHARACTERS]), whole=whole)
        if not text.startswith(self._taken):  # a closing tag has shown that all so far was reasoning
            self._taken = self._waiting = ""
        while not self.objection and not self.utterance.cancelled:
            rest = text[len(self._taken) :]
            cut = next_cut(rest) if self._taken else opening_cut(rest)
            if cut is None:
                if not whole or not (rest or self._waiting):
                    return
                cut = len(rest)
            self._taken += rest[:cut]
            is_last = whole and not rest[cut:].strip()
            await self._release(self._waiting + rest[:cut], last=is_last)

    async def _release(self, clause: str, *, last: bool) -> None:
        line_so_far = self._released + clause
        for reading in dict.fromkeys([clean.for_reading(line_so_far), clean.with_gaps_for_tags(line_so_far)]):
            self.objection = await self._guard.objection(reading, private=self.utterance.room is not None)
            if self.objection:
                return
        held = 0 if last else min(len(clause), self._guard.open_tail(clause))
        end = len(clause) - held
        self._waiting = clause[end:]
        clause = clause[:end]
        self._released += clause
        for mood, stretch in clean.by_mood(clause):
            self._tagged_mood = mood_named(mood) if mood else self._tagged_mood
            self._add_clause(stretch)

    def _add_clause(self, text: str) -> None:
        if text.strip() and not self.begun:
            self.begun = True
            self._start(self.utterance)
        if text and self.begun:
            spoken, written = clean.for_voice(text), clean.for_reading(text)
            mood = self._tagged_mood or self.utterance.mood
            self.utterance._add(Clause(spoken, written, mood, clean.gestures_in(text)))


def speech_event(utterance: Utterance) -> Event:
    data = {"mood": utterance.mood}
    return Event(
        "speech",
        utterance.text,
        data=data,
        conversation=utterance.room or "",
        audience=utterance.audience,
        id=utterance.id,
    )


def mood_changes(utterance: Utterance) -> list[tuple[int, str]]:
    """Where in its text each further mood begins."""
    changes: list[tuple[int, str]] = []
    mood, written = utterance.mood, ""
    for clause in utterance._clauses:
        if clause.mood != mood:
            mood = clause.mood
            changes.append((len(written.lstrip()), mood))
        written += clause.written
    return changes


def with_mood_tags(text: str, changes: Sequence[tuple[int, str]]) -> str:
    for place, mood in reversed(changes):
        text = f"{text[:place]}<mood:{mood}>{text[place:]}"
    return text
