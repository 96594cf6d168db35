"""Reminding her to play, and asking for a word while she works."""

import bea
from bea_minecraft.game import Game
from bea_minecraft.people import GAME
from bea_minecraft.state import State

_LONGEST_WAIT_SECONDS = 1800.0


class Nudges:
    """This watches whether she is idle or busy, and perceives a nudge when either has gone on for long."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._since = game.host.clock.now()
        self._was_busy = False
        self._unheeded = 0
        self._last_progress: object = None

    async def run(self) -> None:
        while True:
            await self._game.host.clock.poll(1)
            if text := self._due():
                await self._game.host.perceive(bea.Perception(text, GAME, kind="idle", salience=0.6))

    def acted(self) -> None:
        """An action too short to show in the state counts too."""
        self._since = self._game.host.clock.now()
        self._unheeded = 0

    def _due(self) -> str | None:
        state = self._game.latest
        is_busy = bool(state and state.doing)
        if state is None or is_busy != self._was_busy:
            self._since = self._game.host.clock.now()
            self._was_busy = is_busy
            self._last_progress = (self._game.progress, state.carried) if state else None
            return None
        return self._commentary(state) if is_busy else self._reminder()

    def _reminder(self) -> str | None:
        """The wait doubles for each reminder that she has ignored."""
        first = self._game.settings.idle_nudge_seconds
        if not self._has_waited(bea.backoff(self._unheeded, first=first, longest=max(first, _LONGEST_WAIT_SECONDS))):
            return None
        self._since = self._game.host.clock.now()
        self._unheeded += 1
        return "You are standing idle in Minecraft. It is your game: pick something to do, or rest."

    def _commentary(self, state: State) -> str | None:
        """She is asked for a word only if something has changed since the last time."""
        progress = (self._game.progress, state.carried)
        if not self._has_waited(self._game.settings.commentary_seconds) or progress == self._last_progress:
            return None
        self._since = self._game.host.clock.now()
        self._last_progress = progress
        return f"Your {state.doing} goes on by itself. {self._game.progress} Say a word about it if you like."

    def _has_waited(self, seconds: float) -> bool:
        """A wait of 0 means never."""
        host = self._game.host
        return 0 < seconds <= host.clock.now() - self._since and host.may_interject
