"""The sound of one turn, and its words so far."""

from collections.abc import Iterable

import anyio
import attrs
import numpy as np
from anyio.abc import TaskGroup

import bea
from bea_voice.audio import Samples
from bea_voice.listening.models import ListeningModels
from bea_voice.listening.room_state import RoomState
from bea_voice.listening.vad import WINDOW_MS
from bea_voice.recognizers.choice import LanguageGuess
from bea_voice.recognizers.transcript import Transcript

_SHORTEST_STRETCH_MS = 4000  # shorter ones give the recognizer too little to go on
_BREATH_MS = 96


@attrs.define
class _Stretch:
    """An earlier part of a long turn."""

    text: str = ""
    done: anyio.Event = attrs.Factory(anyio.Event)


class Recording:
    """A long turn is transcribed from breath to breath while they talk, so its end takes no longer than a short one."""

    def __init__(
        self,
        lead_in: Iterable[Samples],
        room: RoomState,
        models: ListeningModels,
        guess: LanguageGuess,
        tasks: TaskGroup,
    ) -> None:
        self.windows = list(lead_in)
        self._room = room
        self._models = models
        self._guess = guess
        self._tasks = tasks
        self._stretches: list[_Stretch] = []
        self._rest_from = 0

    def note_going_on(self, quiet_ms: int) -> None:
        """They have begun again, after a pause of that length."""
        cut = len(self.windows) - quiet_ms // WINDOW_MS
        is_long = (cut - self._rest_from) * WINDOW_MS >= _SHORTEST_STRETCH_MS
        if quiet_ms >= _BREATH_MS and is_long and self._models.recognizers.is_quick_for(self._guess):
            self._stretches.append(_Stretch())
            self._tasks.start_soon(self._transcribe_stretch, self._stretches[-1], self.windows[self._rest_from : cut])
            self._rest_from = cut

    async def words(self) -> Transcript:
        stretches = list(self._stretches)
        rest = await self.words_in(self.windows[self._rest_from :])
        for stretch in stretches:
            await stretch.done.wait()
        return attrs.evolve(rest, text=" ".join(filter(None, [*(each.text for each in stretches), rest.text])))

    async def words_in(self, windows: list[Samples]) -> Transcript:
        """A failure is told to the owner, and gives no words."""
        try:
            return await self._models.transcribe(np.concatenate(windows), self._room.names, self._guess)
        except bea.BeaError as error:
            self._models.report_failure(error)
            return Transcript()

    async def _transcribe_stretch(self, stretch: _Stretch, windows: list[Samples]) -> None:
        stretch.text = (await self.words_in(windows)).text
        stretch.done.set()
