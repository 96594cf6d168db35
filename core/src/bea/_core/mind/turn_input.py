"""What one turn has read and done so far."""

from collections.abc import Sequence

import attrs

from bea._contract.events import Event, Image
from bea._core.attention.inbox import IMAGES_PER_FRAME, is_glimpse
from bea._core.attention.texture import Texture
from bea._core.journal.reader import JournalReader
from bea._core.models.member import Limits
from bea._core.window.block import Block, Part, followed_by_pictures
from bea._core.window.frame_block import FrameBlock


@attrs.define
class TurnInput:
    """A frame joins the window only with the step that answered it, so a failed call leaves no trace.

    Attributes:
        blocks: the turn's frames and steps, oldest first.
        draft: the newest frame, until a step has answered it.
        draft_textures: what that frame folded, to be put back with its lines.
        images: the pictures that have been loaded, by the seq of their line or call.
        settled: the seqs of the lines that the turn's record has settled.
    """

    blocks: list[Block] = attrs.Factory(list)
    draft: FrameBlock | None = None
    draft_textures: dict[str, Texture] = attrs.Factory(dict)
    images: dict[int, list[Image]] = attrs.Factory(dict)
    settled: set[int] = attrs.Factory(set)

    @property
    def lines(self) -> list[Event]:
        """Most pressing first; among equals, the newest frame's."""
        frames = [block for block in reversed(self.blocks) if isinstance(block, FrameBlock)]
        lines = [line for frame in frames for line in frame.members if not line.is_retracted]
        return sorted(lines, key=lambda line: -line.priority)

    @property
    def addressed(self) -> list[Event]:
        return [line for line in self.lines if line.is_addressed]

    @property
    def owed(self) -> list[Event]:
        """The journalled lines that wait for this turn to settle them."""
        return [line for line in self.lines if line.is_pending and line.seq and line.seq not in self.settled]

    @property
    def unread(self) -> list[Event]:
        """The journalled lines of a frame that no step has answered."""
        members = self.draft.members if self.draft else []
        return [line for line in members if line.seq and not line.is_retracted]

    @property
    def has_a_step(self) -> bool:
        return any(not isinstance(block, FrameBlock) for block in self.blocks)

    def add_frame(self, frame: FrameBlock, textures: dict[str, Texture]) -> None:
        self.blocks.append(frame)
        self.draft = frame
        self.draft_textures = textures

    def keep_draft(self) -> None:
        self.draft = None
        self.draft_textures = {}

    def drop_draft(self) -> None:
        self.blocks = [block for block in self.blocks if block is not self.draft]
        self.keep_draft()

    def replace_held_line(self, line: Event) -> None:
        """Put a held line's journalled self in the place of its draft, which has no seq."""
        for block in self.blocks:
            block.members = [member if member.seq else line for member in block.members]

    def parts_for(self, limits: Limits) -> Sequence[Part]:
        """The blocks as that model is shown them."""
        if self.draft:
            self.draft.shorten_lines(line_tokens_for(limits.tokens))
        shown = {event.seq for event in self.with_pictures} if self.images and limits.sees_in_a_turn else set()
        parts = []
        for block in self.blocks:
            images = [
                image for event in block.members if event.seq in shown for image in self.images.get(event.seq, ())
            ]
            if not images:
                parts.append(block.part())
            elif isinstance(block, FrameBlock):
                parts.append(block.with_images(images))
            else:
                parts.append(followed_by_pictures(block.part(), "Your tools brought these, in this order.", images))
        return parts

    @property
    def with_pictures(self) -> list[Event]:
        """The newest lines and results whose pictures she is shown, newest first.

        Of what she only happened to see there is one at most, and none while someone waits for an answer.
        """
        events = [event for block in self.blocks for event in block.members if event.image_count]
        has_room_for_a_glimpse = bool(events) and not any(line.author for line in self.addressed)
        room = IMAGES_PER_FRAME
        chosen = []
        for event in sorted(events, key=lambda event: -event.seq):
            if event.is_retracted or event.image_count > room or (is_glimpse(event) and not has_room_for_a_glimpse):
                continue
            has_room_for_a_glimpse &= not is_glimpse(event)
            room -= event.image_count
            chosen.append(event)
        return chosen

    async def load_images(self, reader: JournalReader) -> None:
        self.images = {
            each.seq: self.images.get(each.seq) or await reader.images(each.seq) for each in self.with_pictures
        }


def line_tokens_for(context_tokens: int) -> int:
    """How much of one long line a model with that context is shown."""
    return context_tokens // 4
