"""Reminding her to play, and asking for a word while she works."""

import bea
from bea_minecraft.game import Game
from bea_minecraft.people import GAME

_LONGEST_WAIT_SECONDS = 1800.0


class Nudges:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._since = game.host.clock.now()
        self._was_busy = False
        self._unheeded = 0
        self._seen: object = None

    async def run(self) -> None:
        while True:
            await self._game.host.clock.poll(1)
            if (text := self._due()) is not None:
                await self._game.host.perceive(bea.Perception(text, GAME, kind="idle", salience=0.6))

    def acted(self) -> None:
        """An action too short to show in the state counts too."""
        self._since, self._unheeded = self._game.host.clock.now(), 0

    def _due(self) -> str | None:
        game, now = self._game, self._game.host.clock.now()
        state, settings = game.latest, game.settings
        is_busy = bool(state and state.doing)
        if state is None or is_busy != self._was_busy:
            self._since, self._was_busy = now, is_busy
            self._seen = state and (game.progress, state.carried)
            return None
        idle_wait = min(settings.idle_nudge_seconds * 2**self._unheeded, _LONGEST_WAIT_SECONDS)
        wait = settings.commentary_seconds if is_busy else max(idle_wait, settings.idle_nudge_seconds)
        if not wait or now - self._since < wait or not game.host.may_interject:
            return None
        if not is_busy:
            self._since, self._unheeded = now, min(self._unheeded + 1, 20)
            return "You are standing idle in Minecraft. It is your game: pick something to do, or rest."
        if (seen := (game.progress, state.carried)) == self._seen:
            return None
        self._since, self._seen = now, seen
        return f"Your {state.doing} goes on by itself. {game.progress} Say a word about it if you like."
