"""How other skills add something to look at."""

# mypy: disable-error-code="empty-body"

from collections.abc import Awaitable, Callable, Iterable
from typing import TYPE_CHECKING

from attrs import field, frozen

import bea

if TYPE_CHECKING:
    from PIL.Image import Image


@frozen
class Source:
    """Something that the owner can name in `skills.sight.source`, as `name` or `name:choice`.

    Attributes:
        grab: takes the choice and the width that is wanted, and gives the present frame: a PIL image, or the bytes
            of a PNG, JPEG or WebP of any size. It has 10 s, and raises BeaError with the cause and the cure.
        public: the audience sees it anyway.
        is_on_air: for one that they see only at times, whether they do now.
        per_second: how often it is worth looking, while she watches.
    """

    name: str
    grab: Callable[[str, int], Awaitable["bytes | Image"]]
    public: bool = field(default=False, kw_only=True)
    is_on_air: Callable[[], Awaitable[bool]] | None = field(default=None, kw_only=True)
    per_second: float = field(default=3.0, kw_only=True)


class Hooks:
    """The hook that the skill `sight` adds."""

    @bea.hookspec
    def sight_sources(self) -> Iterable[Source]:
        """Asked before each frame."""
