"""Moving lines from the inbox into a turn's frames, and back when they were not answered."""

from collections.abc import Iterable

from bea._contract.clock import Clock
from bea._contract.events import Event
from bea._contract.text import estimate_tokens
from bea._core.attention.inbox import Inbox, no_longer_owed
from bea._core.attention.schedule import Schedule
from bea._core.attention.tries import after_failed_try, is_on_last_try, is_out_of_tries
from bea._core.mind.running_turn import RunningTurn
from bea._core.mind.turn_input import line_tokens_for
from bea._core.window.frame_block import FrameBlock, show_line

_MOST_FRAME_TOKENS = 4000


class Frames:
    """The mind's side of the inbox."""

    def __init__(self, inbox: Inbox, schedule: Schedule, clock: Clock) -> None:
        self._inbox = inbox
        self._schedule = schedule
        self._clock = clock

    def has_more_for(self, turn: RunningTurn) -> bool:
        """Whether addressed lines have come that may keep the turn going."""
        return self._schedule.has_input_for_turn(turn.view.takes)

    def take(self, turn: RunningTurn, context_tokens: int) -> list[Event]:
        """Add a frame of what is waiting to the turn, and return its lines. If nothing waits, add none."""
        local = self._clock.local()
        line_tokens = line_tokens_for(context_tokens)

        def size_of(line: Event) -> int:
            return estimate_tokens(show_line(line, local.timestamp(), line_tokens))

        frame_tokens = min(context_tokens // 8, _MOST_FRAME_TOKENS)
        batch = self._inbox.take(turn.view.takes, frame_tokens, size_of, self._clock.now())
        lines = list(batch.lines)
        if turn.hold and not turn.step_count:
            lines.append(turn.hold.draft)
        if not lines and not batch.textures:
            return []
        lines.sort(key=lambda line: -line.priority)
        self._schedule.count_frame([line for line in lines if line.is_pending])

        textures = {audience: texture.describe() for audience, texture in batch.textures.items()}
        frame = FrameBlock.new(lines, textures, local, line_tokens=line_tokens, read_to=self._inbox.newest_seq)
        turn.input.add_frame(frame, batch.textures)
        return lines

    def put_back(self, turn: RunningTurn) -> None:
        """What the turn has not answered is as it was before, and gets another turn."""
        by_seq = {line.seq: line for line in (*turn.input.unread, *turn.input.owed)}
        self._return(turn, by_seq.values(), wakes=True)

    def put_back_as_chatter(self, turn: RunningTurn) -> None:
        """What she has not read starts no turn any more. It rides along with the next."""
        self._return(turn, map(no_longer_owed, turn.input.unread), wakes=False)

    def put_back_after_failed_try(self, turn: RunningTurn, *, at_once: bool) -> list[Event]:
        """Like `put_back`, but the try counts. Returns the owed lines that have had their last, and do not go back."""
        now = self._clock.now()
        owed = [after_failed_try(line, now, at_once=at_once) for line in turn.input.owed]
        chatter = [after_failed_try(line, now, at_once=at_once) for line in turn.input.unread if not line.is_pending]
        # Chatter is left to the journal sooner, so that it cannot spoil a line's last try.
        to_retry = [line for line in chatter if not is_on_last_try(line)]
        to_retry += [line for line in owed if not is_out_of_tries(line)]
        self._return(turn, to_retry, wakes=True)
        return [line for line in owed if is_out_of_tries(line)]

    def _return(self, turn: RunningTurn, lines: Iterable[Event], *, wakes: bool) -> None:
        self._inbox.put_back(lines, turn.input.draft_textures, self._clock.now(), wakes=wakes)
        turn.input.drop_draft()
