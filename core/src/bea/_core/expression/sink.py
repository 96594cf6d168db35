"""Everything that she says passes here: guard, journal, deliver."""

from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import anyio
import attrs
from anyio.abc import TaskGroup

from bea._contract.clock import Clock, Signal
from bea._contract.errors import BeaError, ToolError
from bea._contract.events import MAX_TEXT_CHARACTERS, PUBLIC, Event, check_conversation, new_id
from bea._contract.moods import MOODS, Mood
from bea._contract.storable import whole_characters
from bea._contract.utterance import Utterance
from bea._core.expression.directory import Directory
from bea._core.expression.outbox import Outbox
from bea._core.expression.playback import Playback
from bea._core.expression.speech import Speech
from bea._core.expression.typing import Typing
from bea._core.guard.guard import Guard
from bea._core.journal.journal import Journal
from bea._core.journal.moderation import Moderation
from bea._core.skills.dispatch import Dispatcher
from bea._core.text import clean

_MAX_UNTOLD_NOTICES = 20


class HeldBackError(ToolError):
    def __init__(self, objection: str) -> None:
        super().__init__(f"That was held back, because {objection}. Say something else, and do not spell it out.")


class Sink:
    def __init__(
        self,
        journal: Journal,
        dispatcher: Dispatcher,
        guard: Guard,
        moderation: Moderation,
        clock: Clock,
        tasks: TaskGroup,
        report_failure: Callable[[Event, str], Awaitable[None]],
        tell_owner: Callable[[str], None],
    ) -> None:
        self._notify = tell_owner
        self._journal = journal
        self._dispatcher = dispatcher
        self._guard = guard
        self._moderation = moderation
        self._clock = clock
        self._tasks = tasks
        self.playback = Playback(journal, dispatcher, clock, tasks)
        self.outbox = Outbox(
            journal, dispatcher, guard.skills, moderation, clock, tasks, report_failure, self._report_held
        )
        self._untold: deque[Event] = deque(maxlen=_MAX_UNTOLD_NOTICES)
        self._may_tell = Signal()

    async def start(self) -> None:
        self._journal.listen(self._notice)
        self._journal.listen(Typing(self._dispatcher, self._clock, self._tasks).notice)
        await self.outbox.start()
        self._tasks.start_soon(self._tell_owner)

    async def directory(self) -> Directory:
        return await Directory.gather(self._dispatcher)

    def speech(self, directory: Directory, mood: Mood, room: str | None, turn: str = "") -> Speech:
        def start(utterance: Utterance) -> None:
            self.playback.start(utterance, directory.speaking_in(room))

        return Speech(Utterance(mood, room, turn), self._guard, start)

    async def say(self, text: str, mood: Mood, room: str | None) -> None:
        """Speak given words, with no model."""
        if self._moderation.paused:
            raise BeaError("She is paused.")
        if mood not in MOODS:
            raise ValueError(f"mood must be one of {', '.join(MOODS)}, not {mood!r}")
        if room is not None:
            check_conversation(room)
        speech, record = self.speech(await self.directory(), mood, room), None
        try:
            await speech.write(text, whole=True)
            if speech.begun:
                (record,) = await self._journal.append(speech_event(speech.utterance))
        finally:
            self.playback.finish(speech.utterance, record)
        if speech.objection:
            raise BeaError(f"The line was held back, because {speech.objection}.")

    async def message(self, conversation: str, text: str, audience: str, **data: Any) -> Event:
        """A guarded message. It is delivered once the caller has journalled it."""
        text = clean.for_reading(clean.without_reasoning(whole_characters(text))).strip()
        if not 0 < len(text) <= MAX_TEXT_CHARACTERS:
            raise ToolError(f"The text must have 1 to {MAX_TEXT_CHARACTERS:,} characters.")
        private = audience != PUBLIC and await self._is_known_as_private(conversation)
        if objection := await self._guard.objection(text, private=private):
            raise HeldBackError(objection)
        if not self.outbox.has_room(conversation):
            raise ToolError("Too many of your messages are still waiting to be sent.")
        return Event(
            "message", text, data={"pending": True, **data}, conversation=conversation, audience=audience, id=new_id()
        )

    def tell(self, line: Event, text: str, cause: str = "order") -> None:
        """Answer a line with a notice that no model wrote."""
        if self.outbox.has_room(line.conversation, for_notice=True):
            self._journal.post(_notice_to(line.conversation, line.audience, self._guard.redact(text), cause))

    def post(self, conversation: str, audience: str, text: str, skill: str) -> bool:
        """A skill's own message. Skills' checks take time, so the outbox asks them before it sends."""
        check_conversation(conversation)
        text = self._guard.redact(whole_characters(text))
        if not text.strip() or not self.outbox.has_room(conversation):
            return False
        post = _notice_to(conversation, audience, text, skill)
        if objection := self._guard.own_objection(text):
            self._report_held(post, objection)
            return False
        self._journal.post(attrs.evolve(post, data={**post.data, "post": True}))
        return True

    async def objection(self, text: str) -> str | None:
        """For text that a skill shows by its own means."""
        objection = self._guard.own_objection(text) or await self._guard.skills.objection(text)
        return "she is paused" if self._moderation.paused else objection

    async def flush(self, seconds: float, skill: str | None = None, turn: str | None = None) -> None:
        """Wait until the outlets, or that skill's, have what was said, or what that turn said."""
        directory = await self.directory()

        def is_sending() -> bool:
            outlets = filter(None, map(directory.writing_to, self.outbox.waiting(turn)))
            return any(skill in (None, owner) for owner, _ in outlets)

        with anyio.move_on_after(seconds):
            while self.playback.is_busy(skill, turn):
                await self.playback.changed.wait()
            while is_sending():
                await self.outbox.changed.wait()

    async def _is_known_as_private(self, conversation: str) -> bool:
        """A place that she has never heard from is given a private audience, but may be a public channel."""
        lines = await self._journal.reader.read(conversation=conversation, types=["perception"], limit=20, newest=True)
        audiences = {line.audience for line in lines if line.author}
        return bool(audiences) and PUBLIC not in audiences

    def _report_held(self, post: Event, objection: str) -> None:
        self._notify(f"A post of the skill {post.notice} to {post.conversation} was held back: {objection}.")

    def _notice(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.type == "notice":
                self._untold.append(event)
            if event.type in ("notice", "skill"):
                self._may_tell.ring()

    async def _tell_owner(self) -> None:
        """Carry each notice to one place where the owner is, as soon as there is one."""
        while True:
            changed = self._may_tell.next()
            outlets = (await self.directory()).entries if self._untold else []
            if place := next((outlet.owner for _, outlet in outlets if outlet.owner and outlet.send), None):
                while self._untold:
                    notice = self._untold.popleft()
                    message = _notice_to(place, place, notice.text, "owner")
                    if notice.seq:
                        self._journal.post(message)
                    else:  # the journal cannot be written
                        self.outbox.add(attrs.evolve(message, ts=self._clock.now()))
            await changed.wait()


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


def _notice_to(conversation: str, audience: str, text: str, cause: str) -> Event:
    data = {"pending": True, "notice": cause}
    return Event("message", text, data=data, conversation=conversation, audience=audience, id=new_id())
