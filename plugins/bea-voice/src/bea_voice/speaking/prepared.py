"""The start of a line that waits for review, synthesized ahead so that it plays the moment that it passes."""

from weakref import WeakKeyDictionary

import anyio

import bea
from bea_voice.loading import in_thread
from bea_voice.speaking.clause_sound import ClauseSound
from bea_voice.speaking.pool import EnginePool

_AHEAD_SECONDS = 6.0  # the rest is made while that plays
_LOAD_PATIENCE_SECONDS = 60.0


class PreparedSounds:
    """It keeps a line's sound for as long as the engine keeps the line."""

    def __init__(self, pool: EnginePool) -> None:
        self._pool = pool
        self._sounds: WeakKeyDictionary[bea.Utterance, dict[bea.Clause, ClauseSound]] = WeakKeyDictionary()
        self._one_at_a_time = anyio.Lock()

    async def prepare(self, utterance: bea.Utterance, rates: set[int]) -> None:
        """Raises BeaError if no engine can speak it."""
        sounds = self._sounds.setdefault(utterance, {})
        async with self._one_at_a_time:
            await self._pool.engines()
            async for clause in utterance:
                if sum(sound.seconds for sound in sounds.values()) >= _AHEAD_SECONDS:
                    return
                if any(map(str.isalnum, clause.spoken)):
                    speech = await self._pool.say(clause.spoken, clause.mood, _LOAD_PATIENCE_SECONDS)
                    sounds[clause] = await in_thread(ClauseSound.of, clause, speech, rates)

    def take(self, utterance: bea.Utterance) -> dict[bea.Clause, ClauseSound]:
        return self._sounds.pop(utterance, {})
