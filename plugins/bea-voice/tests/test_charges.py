"""Hosted speech and transcription count toward the budget."""

import numpy as np
import pytest

import bea
from bea.testing import harness
from bea_voice.audio import HEARING_RATE, to_wav
from bea_voice.charges import SPEECH_USD, charging
from bea_voice.hooks import Delivery
from bea_voice.recognizers.choice import LanguageGuess
from bea_voice.service import open_service

QUIET = {"skills.voice.enabled": False}


async def spent(her):
    await her.settle()
    return {row.model: row.usd for row in await her.host.owner.spend()}


async def test_a_hosted_address_counts_and_a_private_one_is_free():
    async with harness("voice", config=QUIET) as her:
        for name, url in (("server", "https://speech.example/v1"), ("xtts", "http://192.168.1.4/v1")):
            with charging(her.host_of("voice"), name, url, 2, SPEECH_USD):
                pass
        assert await spent(her) == {"server": 0.06}


async def test_priced_speech_and_transcription_stop_at_the_cap(server):
    settings = {
        "server.url": server.url,
        "transcription.provider": "groq",
        "transcription.url": server.url,
        "prices": {"server": 200, "transcription": 120},
    }
    config = QUIET | {f"skills.voice.{key}": value for key, value in settings.items()}
    second = np.zeros(HEARING_RATE, np.float32)
    async with harness("voice", config=config) as her:
        host = her.host_of("voice")
        async with open_service(host.settings, host) as service:
            engine, transcriber = (await service.pool.engines())["server"], service.listening.recognizers
            await engine.load()
            server.answer = to_wav(second, HEARING_RATE)
            await engine.synthesize("Ten chars.", Delivery("en"))
            server.answer = {"text": "Hello."}
            await transcriber.transcribe(second, (), LanguageGuess(), 30)
            with pytest.raises(bea.BudgetError):
                await engine.synthesize("Ten chars.", Delivery("en"))
        assert (await spent(her), len(server.requests)) == ({"server": 2, "transcription": 2}, 2)
