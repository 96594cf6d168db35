"""One line's wait, until a person decides, its delay is over, or it is stale."""

import anyio

import bea
from bea_review import queue
from bea_review.judge import Judge
from bea_review.settings import ReviewSettings


class Waits:
    """Only a line that was written while the skill has been running can air by itself."""

    def __init__(self, settings: ReviewSettings, host: bea.Host, judge: Judge, last_seq_before_start: int) -> None:
        self._settings = settings
        self._host = host
        self._judge = judge
        self._last_seq_before_start = last_seq_before_start
        self._being_judged: set[int] = set()
        self._counting_down: dict[int, str] = {}  # each line's conversation, by its seq
        self.changed = bea.Signal()

    async def outcome_of(self, line: bea.Event) -> str | None:
        """The words that may air."""
        mode = self._settings.mode_in(line.conversation)
        is_new = line.seq > self._last_seq_before_start
        if is_new and mode == "off":  # another skill asked for the wait
            return line.text
        if is_new and mode == "delay":
            self._counting_down[line.seq] = line.conversation
        self._being_judged.add(line.seq)
        words = None
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._have_judged, line, is_new)
                with self._host.clock.move_on_after(self._settings.expiry_of(line) - self._host.clock.now()):
                    words = await self._until_decided(line)
                tasks.cancel_scope.cancel()
        finally:
            self._being_judged.discard(line.seq)
            self._counting_down.pop(line.seq, None)
            self.changed.ring()
        return words

    async def _have_judged(self, line: bea.Event, is_new: bool) -> None:
        if is_new:
            doubt = await self._judge.doubt_about(line)
        else:
            marks = await queue.read_marks(self._host, line.seq)
            doubt = None if queue.first_of(marks, queue.KEPT, line) else "It was waiting when review was restarted."
        if doubt:
            await queue.mark(self._host, line, queue.KEPT, doubt)
        self._being_judged.discard(line.seq)
        self.changed.ring()

    async def _until_decided(self, line: bea.Event) -> str | None:
        clock = self._host.clock
        due = line.ts + self._settings.delay_seconds
        while clock.now() < self._settings.expiry_of(line):
            changed = self.changed.next()
            may_air = clock.now() >= due and self._is_next_to_air(line)  # before the marks, so that none is missed
            marks = await queue.read_marks(self._host, line.seq)
            if decision := queue.first_of(marks, queue.DECIDED, line):
                return decision.text or None
            if queue.first_of(marks, queue.KEPT, line):
                if self._counting_down.pop(line.seq, None) is not None:
                    self.changed.ring()
            elif may_air:
                if not await queue.is_paused(self._host):
                    return line.text
                await queue.mark(self._host, line, queue.KEPT, "Its time came during a pause.")
                continue
            if clock.now() < due:
                with clock.move_on_after(due - clock.now()):
                    await changed.wait()
            elif not self._is_next_to_air(line):
                await changed.wait()
        return None

    def _is_next_to_air(self, line: bea.Event) -> bool:
        """The judge may finish with a later line first, and her lines must keep their order."""
        in_its_place = [seq for seq, conversation in self._counting_down.items() if conversation == line.conversation]
        return line.seq not in self._being_judged and line.seq == min(in_its_place, default=None)
