"""Engines that are reached over HTTP."""

from collections.abc import Sequence
from functools import partial

import bea
from bea_voice.audio import decode
from bea_voice.charges import CHARACTERS_A_MINUTE, SPEECH_USD, charging
from bea_voice.engines.realtime import RealtimeReader
from bea_voice.hooks import Delivery, Sound, SpeechEngine
from bea_voice.http_client import HttpClient
from bea_voice.languages import code
from bea_voice.loading import in_thread
from bea_voice.model_fallback import ModelFallback
from bea_voice.settings import MeloSettings, OrpheusSettings, ServerSettings, XttsSettings

_RATE = 24_000
# Servers of one's own answer to the first name. OpenAI retires it, and its `/audio/speech`, on 6 January 2027.
_DEFAULT_MODELS = ("tts-1", "gpt-realtime-2.1-mini")


class SpeechServer(SpeechEngine):
    """This engine calls OpenAI's `/audio/speech`. It asks for WAV, as servers disagree on the rate of bare PCM."""

    def __init__(
        self, name: str, settings: ServerSettings | MeloSettings | XttsSettings, host: bea.Host, http: HttpClient
    ) -> None:
        self.name = name
        self._host = host
        self._settings = settings
        self._http = http
        self._models = ModelFallback([settings.model] if settings.model else _DEFAULT_MODELS, f"{name}.model", host)
        self._realtime = RealtimeReader(settings.url, settings.key, host)

    def speaks(self, language: str) -> bool:
        return code(self._settings.lang) in ("", language)

    async def voices(self) -> Sequence[str]:
        return [self._settings.voice]

    async def load(self) -> None:
        if not self._settings.url:
            raise bea.BeaError(f"Set skills.voice.{self.name}.url to its server's address.")
        await self._http.open()

    async def synthesize(self, text: str, delivery: Delivery) -> Sound:
        speed = round(self._settings.speed * delivery.speed, 2)
        with charging(self._host, self.name, self._settings.url, len(text) / CHARACTERS_A_MINUTE, SPEECH_USD):
            return await self._models.ask(partial(self._synthesize, text, speed))

    async def _synthesize(self, text: str, speed: float, model: str) -> Sound:
        settings = self._settings
        if model.startswith("gpt-realtime"):
            return await self._realtime.read_aloud(text, model, settings.voice, speed)
        request = {
            "model": model,
            "voice": settings.voice,
            "input": text,
            "speed": speed,
            "response_format": "wav",
        }
        wav = await self._http.post(settings.url.rstrip("/") + "/audio/speech", settings.key, json=request)
        return await in_thread(decode, wav, _RATE)


class Orpheus(SpeechEngine):
    """This engine calls a deployment on Baseten, which answers with bare PCM or with WAV."""

    name = "orpheus"

    def __init__(self, settings: OrpheusSettings, host: bea.Host, http: HttpClient) -> None:
        self._host = host
        self._settings = settings
        self._http = http

    def speaks(self, language: str) -> bool:
        return language == "en"

    async def voices(self) -> Sequence[str]:
        return ["dan", "jess", "leah", "leo", "mia", "tara", "zac", "zoe"]

    async def load(self) -> None:
        if not self._settings.endpoint:
            raise bea.BeaError("Set ORPHEUS_ENDPOINT and ORPHEUS_API_KEY.")
        await self._http.open()

    async def synthesize(self, text: str, delivery: Delivery) -> Sound:
        settings = self._settings
        request = {"prompt": text, "voice": settings.voice, "max_tokens": 4096}
        with charging(self._host, self.name, settings.endpoint, len(text) / CHARACTERS_A_MINUTE, SPEECH_USD):
            body = await self._http.post(settings.endpoint, settings.key, scheme="Api-Key", json=request)
        return await in_thread(decode, body, _RATE) if body.startswith(b"RIFF") else Sound(body, _RATE)
