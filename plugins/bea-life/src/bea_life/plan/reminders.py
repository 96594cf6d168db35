"""Reminders. Each comes back exactly once, in the conversation and with the audience and trust that set it."""

import json
import math
from collections.abc import Sequence

import attrs

import bea

_MAX_DAYS = 366
_MAX_OPEN, _MAX_PER_GUEST, _MAX_UNASKED = 200, 5, 3
_MAX_CHARACTERS = 500
_LOOK_AGAIN_SECONDS = 300.0
_SHOWN = 5


@attrs.frozen
class _Reminder:
    """A row of plan_reminders."""

    id: int
    due: float
    text: str
    conversation: str
    audience: str
    trust: bea.Trust = attrs.field(converter=bea.Trust)
    askers: list[str] = attrs.field(converter=json.loads)
    """Those who addressed her in that turn. With none, it was her own idea."""


class Reminders:
    """The open reminders, with her tools to set and cancel them."""

    def __init__(self, host: bea.Host) -> None:
        self._host = host
        self._open: list[_Reminder] = []
        self._changed = bea.Signal()
        self.unasked = 0
        """How many she has set for herself since a person last spoke."""

    async def load(self) -> None:
        query = "SELECT * FROM plan_reminders ORDER BY due"
        self._open = await self._host.storage.read(lambda db: [_Reminder(*row) for row in db.execute(query)])
        self._changed.ring()

    async def remember_to(self, turn: bea.Turn, what: str, in_minutes: float, who: str = "") -> str:
        """Set a reminder for later."""
        askers = sorted({line.author.key for line in turn.causes if line.author and line.is_addressed})
        text = f"{what.strip()} (for {who.strip()})" if who.strip() else what.strip()
        if not (0 < in_minutes <= _MAX_DAYS * 24 * 60 and 0 < len(text) <= _MAX_CHARACTERS):
            raise bea.ToolError(f"It must be due within {_MAX_DAYS} days, and have 1 to {_MAX_CHARACTERS} characters.")
        guest_has_enough = turn.trust is bea.Trust.GUEST and len(self._asked_for_by(askers)) >= _MAX_PER_GUEST
        if guest_has_enough or len(self._open) >= _MAX_OPEN:
            raise bea.ToolError("There are too many open reminders.")
        if not askers:
            if self.unasked >= _MAX_UNASKED:
                raise bea.ToolError("Nobody has answered you lately. Set no more reminders until someone does.")
            self.unasked += 1
        due = self._host.clock.now() + in_minutes * 60
        row = [due, text, turn.conversation, turn.audience, int(turn.trust), json.dumps(askers)]
        await self._execute("INSERT INTO plan_reminders VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
        return f"Set for {self._when(due)}."

    async def cancel_reminder(self, turn: bea.Turn, reminder: int) -> None:
        """Cancel a reminder, by its number."""
        if not any(each.id == reminder for each in self._here(turn)):
            raise bea.ToolError("There is no such reminder in this conversation.")
        await self._execute("DELETE FROM plan_reminders WHERE id = ?", [reminder])

    def briefing(self, turn: bea.Turn) -> str:
        lines = [f"{each.id}. {self._when(each.due)}: {bea.quote(each.text)}" for each in self._here(turn)[:_SHOWN]]
        return "\n".join(["[REMINDERS YOU SET HERE]", *lines]) if lines else ""

    async def run(self) -> None:
        """Give her each reminder when it is due."""
        while True:
            changed = self._changed.next()
            if reminder := self._next_due():
                await self._remind(reminder)
            else:
                with self._host.clock.move_on_after(self._seconds_to_wait()):
                    await changed.wait()

    def _next_due(self) -> _Reminder | None:
        """One that a person asked for keeps its time. Her own waits for a moment when she may speak up."""
        now = self._host.clock.now()
        for reminder in self._open:
            if reminder.due <= now and (reminder.askers or self._host.may_interject):
                return reminder
        return None

    def _seconds_to_wait(self) -> float:
        if not self._open:
            return math.inf
        now = self._host.clock.now()
        upcoming = [reminder.due - now for reminder in self._open if reminder.due > now]
        return min([_LOOK_AGAIN_SECONDS, *upcoming])

    def _asked_for_by(self, askers: list[str]) -> list[_Reminder]:
        """The open reminders of any of those people. For nobody, those that were her own idea."""
        if not askers:
            return [reminder for reminder in self._open if not reminder.askers]
        return [reminder for reminder in self._open if set(askers).intersection(reminder.askers)]

    async def _remind(self, reminder: _Reminder) -> None:
        await self._host.perceive(
            bea.Perception(
                f"Your reminder is due: {reminder.text}",
                reminder.conversation,
                id=f"reminder-{reminder.id}-{reminder.due:.0f}",  # so that a crash just after this cannot repeat it
                kind="event",
                addressed=bool(reminder.askers),
                salience=1,
                ts=reminder.due,
                audience=reminder.audience,
                trust=reminder.trust,
            )
        )
        await self._execute("DELETE FROM plan_reminders WHERE id = ?", [reminder.id])

    def _here(self, turn: bea.Turn) -> list[_Reminder]:
        places = {line.conversation for line in turn.causes}
        return [each for each in self._open if each.conversation in places and turn.may_read(each.audience)]

    def _when(self, due: float) -> str:
        return f"{self._host.clock.local(due):%a %d %b %H:%M}"

    async def _execute(self, statement: str, parameters: Sequence[object]) -> None:
        await self._host.storage.write(lambda db: db.execute(statement, parameters).close())
        await self.load()
