"""What one turn has read and done so far: its frames and steps, and their way into the journal."""

from collections.abc import Sequence

import anyio
import attrs

from bea._contract.events import Event, Image
from bea._contract.text import estimate_tokens
from bea._contract.turn import View
from bea._core.attention.texture import Texture
from bea._core.attention.tries import after_failed_try, is_on_last_try, is_out_of_tries
from bea._core.mind.faculties import Faculties
from bea._core.models.member import Limits
from bea._core.window.blocks import ACTS, Block, Part, frame_event, show_line

_FRAME_SHARE, _FRAME_TOKENS = 8, 4000


class Reading:
    """A frame joins the window only with the step that answered it, so a failed call leaves no trace."""

    def __init__(self, faculties: Faculties, view: View, turn: str) -> None:
        self._parts = faculties
        self._view = view
        self._turn = turn
        self.blocks: list[Block] = []
        self.draft: Block | None = None
        self.settled: set[int] = set()
        """The lines that the turn's record has settled."""
        self._textures: dict[str, Texture] = {}
        self._images: dict[Block, list[Image]] = {}

    @property
    def lines(self) -> list[Event]:
        """Most pressing first; among equals, the newest frame's."""
        frames = [block for block in reversed(self.blocks) if block.event.type == "frame"]
        lines = [line for frame in frames for line in frame.members if not line.is_retracted]
        return sorted(lines, key=lambda line: -line.priority)

    @property
    def addressed(self) -> list[Event]:
        return [line for line in self.lines if line.is_addressed]

    @property
    def owed(self) -> list[Event]:
        return [line for line in self.lines if line.is_pending and line.seq and line.seq not in self.settled]

    async def take_frame(self, context: int, read_to: int, first: Event | None = None) -> list[Event]:
        parts, local = self._parts, self._parts.clock.local()
        now, line_tokens = local.timestamp(), context // 4

        def cost(line: Event) -> int:
            return estimate_tokens(show_line(line, now, line_tokens))

        batch = parts.inbox.take(self._view.takes, min(context // _FRAME_SHARE, _FRAME_TOKENS), cost, parts.clock.now())
        lines = sorted([*batch.lines, *filter(None, [first])], key=lambda line: -line.priority)
        if not (lines or batch.textures):
            return []
        parts.schedule.charge(line for line in lines if line.is_pending)
        textures = {audience: texture.describe() for audience, texture in batch.textures.items()}
        self.draft = frame = Block(frame_event(lines, textures, local, line_tokens=line_tokens, read_to=read_to), lines)
        self._textures = batch.textures
        self.blocks.append(frame)
        for line in [line for line in lines if line.image_count][:4]:
            self._images.setdefault(frame, []).extend(await parts.journal.reader.images(line.seq))
        return lines

    def resolve(self, line: Event) -> None:
        """Put a held line's journalled self in its draft's place."""
        for block in self.blocks:
            block.members = [member if member.seq else line for member in block.members]

    def parts(self, limits: Limits) -> Sequence[Part]:
        parts = []
        for block in self.blocks:
            if block is self.draft and block.event.data["line_tokens"] > limits.tokens // 4:  # a smaller model
                block.event = attrs.evolve(block.event, data={**block.event.data, "line_tokens": limits.tokens // 4})
                block.changed()
            shows_images = limits.images and block in self._images
            parts.append(block.with_images(self._images[block]) if shows_images else block.part())
        return parts

    async def commit(self, events: Sequence[Event]) -> list[Event]:
        """Journal the events in one transaction, after the frame if they answer it, and add them to the window."""
        frame = self.draft if any(event.type == "step" for event in events) else None
        if frame:
            seqs = [line.seq for line in frame.members]
            events = [attrs.evolve(frame.event, data={**frame.event.data, "lines": seqs}), *events]
        with anyio.CancelScope(shield=True):
            committed = await self._parts.journal.append(*(attrs.evolve(event, turn=self._turn) for event in events))
        for event in committed:
            if frame and event.type == "frame":
                frame.event, self.draft, self._textures = event, None, {}
                self._parts.window.blocks.append(frame)
            elif event.type == "step":
                self.blocks.append(Block(event, []))
                self._parts.window.blocks.append(self.blocks[-1])
            elif event.type in ACTS:
                self.blocks[-1].members.append(event)
                self.blocks[-1].changed()
        return committed

    def put_back(self, *, owed: bool, wakes: bool = True) -> None:
        """Return what was not answered to the inbox. With `owed` false, addressed lines only ride along later."""
        unread = self._unread()
        if owed:
            lines = list({line.seq: line for line in (*unread, *self.owed)}.values())
        else:
            lines = [attrs.evolve(line, data={**line.data, "pending": False}) for line in unread]
        self._return(lines, wakes=wakes)

    def put_back_after_failed_try(self, *, at_once: bool) -> list[Event]:
        """Like `put_back`, but the try counts. Returns the owed lines that have had their last, and do not go back."""
        now = self._parts.clock.now()
        owed = [after_failed_try(line, now, at_once=at_once) for line in self.owed]
        others = [line for line in self._unread() if not line.is_pending]
        others = [after_failed_try(line, now, at_once=at_once) for line in others]
        # Chatter is left to the journal sooner, so that it cannot spoil a line's last try.
        kept = [line for line in others if not is_on_last_try(line)]
        self._return([*kept, *(line for line in owed if not is_out_of_tries(line))], wakes=True)
        return list(filter(is_out_of_tries, owed))

    def _unread(self) -> list[Event]:
        return [line for line in self.draft.members if line.seq and not line.is_retracted] if self.draft else []

    def _return(self, lines: list[Event], *, wakes: bool) -> None:
        self._parts.inbox.put_back(lines, self._textures, self._parts.clock.now(), wakes=wakes)
        self.blocks = [block for block in self.blocks if block is not self.draft]
        self.draft, self._textures = None, {}
