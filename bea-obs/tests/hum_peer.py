"""A speech engine whose every word begins at a known moment."""

import numpy as np

import bea
import bea_voice

RATE = 16_000


class Hummer(bea_voice.SpeechEngine):
    """Each word is 0.3 s of tone and 0.2 s of silence."""

    name = "hummer"

    async def synthesize(self, text, delivery):
        if "unsayable" in text:
            raise bea.BeaError("It has a sore throat.")
        word = np.concatenate([np.sin(np.arange(0.3 * RATE) / 8) * 9000, np.zeros(RATE // 5)])
        return bea_voice.Sound(np.tile(word, len(text.split())).astype("<i2").tobytes(), RATE)


class Hum:
    engine = Hummer()

    @bea.hookimpl(optionalhook=True)
    def speech_engines(self):
        return [self.engine]


CONFIG = {"skills.voice.engines": ["hummer"], "skills.voice.outputs": ["call"]}


async def open_call(her, **options):
    while not (voice := (await her.host.call("voice_service")).get("voice")):
        pass
    room = voice.open_room("call:1", rate=RATE, listens=False, **options)
    await her.until(lambda: voice.audible or (room.private and voice.pool.ready))
    return room
