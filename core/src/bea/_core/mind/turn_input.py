"""What one turn has read and done so far."""

from collections.abc import Sequence

import attrs

from bea._contract.events import Event, Image
from bea._core.attention.texture import Texture
from bea._core.models.member import Limits
from bea._core.window.block import Block, Part
from bea._core.window.frame_block import FrameBlock


@attrs.define
class TurnInput:
    """A frame joins the window only with the step that answered it, so a failed call leaves no trace.

    Attributes:
        blocks: the turn's frames and steps, oldest first.
        draft: the newest frame, until a step has answered it.
        draft_textures: what that frame folded, to be put back with its lines.
        settled: the seqs of the lines that the turn's record has settled.
    """

    blocks: list[Block] = attrs.Factory(list)
    draft: FrameBlock | None = None
    draft_textures: dict[str, Texture] = attrs.Factory(dict)
    images: dict[FrameBlock, list[Image]] = attrs.Factory(dict)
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
        parts = []
        for block in self.blocks:
            if limits.images and isinstance(block, FrameBlock) and block in self.images:
                parts.append(block.with_images(self.images[block]))
            else:
                parts.append(block.part())
        return parts


def line_tokens_for(context_tokens: int) -> int:
    """How much of one long line a model with that context is shown."""
    return context_tokens // 4
