"""What a step's request was made of. It holds no words, only where to find them, so forgetting reaches it too."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from bea._contract.events import Event
from bea._core.models.member import Limits

RECIPE_KEY = "request"
"""Where in a step's data it is stored."""


@attrs.frozen(kw_only=True)
class Recipe:
    """With the journal and the step's briefing, it is enough to build the same request again.

    Attributes:
        instructions: their id in the archive.
        first: the seq of the oldest block in the window, or 0 if it was empty.
        recap: the seq of the newest recap in it.
        own_recap: that of a strict private turn's own.
        as_of: the newest seq that had been applied to the window.
        shared: the turn could read every audience.
        sections: the lengths of the briefing's parts.
        tokens: the request's estimated size, which shows whether a rebuilt one is the same.
        aloud: a line's seq for each conversation that is answered with `speak`.
        written: the same for `send_message`.
        waiting: the lines that she had not dealt with. `Moment` explains this and the next two.
    """

    instructions: str = ""
    first: int = 0
    recap: int = 0
    own_recap: int = 0
    as_of: int = 0
    shared: bool = False
    limits: Limits
    sections: Sequence[int] = ()
    tokens: int = 0
    aloud: Sequence[int] = ()
    written: Sequence[int] = ()
    waiting: Sequence[int] = ()
    owes_answer: bool = False
    half_answered: Sequence[int] = ()

    def to_json(self) -> dict[str, Any]:
        """It is stored with every step, so what is empty is left out."""
        fields = attrs.asdict(self, recurse=False) | {"limits": attrs.astuple(self.limits)}
        return {name: value for name, value in fields.items() if value}

    @classmethod
    def of(cls, step: Event) -> "Recipe | None":
        """None for a step of format 1."""
        stored: Mapping[str, Any] | None = step.data.get(RECIPE_KEY)
        return cls(**{**stored, "limits": Limits(*stored["limits"])}) if stored else None
