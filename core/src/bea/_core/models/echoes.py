"""Telling a copy of what the model was shown from an answer."""

import re

from bea._core.models.turn_request import TurnRequest
from bea._core.text.clean import copies_frame

_HEADING = re.compile(r"^\[[A-Z][A-Z' ]+\]", re.MULTILINE)
_SHORTEST_COPY_CHARACTERS = 30


class Echoes:
    """Knows one request's frame, briefing and notices."""

    def __init__(self, request: TurnRequest) -> None:
        self._headings = set(_HEADING.findall(request.briefing))
        rows = [_HEADING.sub("", row).strip() for row in request.briefing.splitlines()]
        # Telling the time is an answer.
        self._rows = [row for row in rows if len(row) >= _SHORTEST_COPY_CHARACTERS and row != request.now]

    def found_in(self, text: str) -> bool:
        return copies_frame(text) or any(copy in text for copy in (*self._headings, *self._rows))
