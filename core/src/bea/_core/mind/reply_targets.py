"""Where a turn takes place: who hears her speech, and how each conversation is reached."""

from collections.abc import Sequence

import attrs

from bea._contract.events import PUBLIC, Event
from bea._contract.turn import View
from bea._core.expression.directory import Directory


@attrs.frozen
class Scene:
    directory: Directory
    room: str | None
    """The private call that her speech goes to, or None for the stage."""
    may_speak: bool
    answer_by: dict[str, str]

    @classmethod
    def of(cls, lines: Sequence[Event], view: View, directory: Directory) -> "Scene":
        pressing = [line for line in lines if line.is_addressed] or lines
        private = dict.fromkeys(line.conversation for line in pressing if line.audience != PUBLIC)
        # A private call wins over the stage: the wrong choice that way round gives nothing away.
        candidates = [view.conversation] if view.conversation else private
        room = next((key for key in candidates if directory.heard_in(key, private=True)), None)
        may_speak = room is not None or view.conversation is None
        answer_by: dict[str, str] = {}
        for line in lines:
            if (key := line.conversation) not in answer_by:
                is_private = line.audience == key
                if directory.writing_to(key) is None:
                    heard = may_speak and (key == room or not is_private)
                else:
                    heard = key == room or (
                        not room and not is_private and bool(directory.heard_in(key, private=False))
                    )
                if heard or directory.writing_to(key):
                    answer_by[key] = "speak" if heard else "send_message"
        return cls(directory, room, may_speak, answer_by)
