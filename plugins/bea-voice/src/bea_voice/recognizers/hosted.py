"""Speech to text through a provider."""

import base64
import json
from collections.abc import Sequence
from functools import partial
from typing import Any

import bea
from bea_voice.audio import HEARING_RATE, Samples, to_wav
from bea_voice.charges import TRANSCRIPTION_USD, charging
from bea_voice.http_client import HttpClient
from bea_voice.model_fallback import ModelFallback
from bea_voice.recognizers.transcript import Transcript, as_a_prompt
from bea_voice.settings import TranscriptionSettings

_PROVIDERS: dict[str, tuple[str, tuple[str, ...]]] = {
    "groq": ("https://api.groq.com/openai/v1", ("whisper-large-v3-turbo", "whisper-large-v3")),
    "openai": ("https://api.openai.com/v1", ("gpt-transcribe",)),
    "openrouter": ("https://openrouter.ai/api/v1", ("openai/whisper-large-v3-turbo", "openai/whisper-large-v3")),
}
"""Each one's address, and its default model followed by what takes its place."""
_COMPATIBLE_MODEL = "whisper-1"  # OpenAI retires it, but it is the name that servers of one's own answer to


class HostedTranscriber:
    """This transcribes through a provider's `/audio/transcriptions`."""

    def __init__(self, settings: TranscriptionSettings, host: bea.Host, http: HttpClient) -> None:
        address, defaults = _PROVIDERS[settings.provider]
        if settings.provider == "openai" and settings.url.rstrip("/") not in ("", address):
            defaults = (_COMPATIBLE_MODEL, *defaults)
        self._settings = settings
        self._host = host
        self._http = http
        self._url = (settings.url or address).rstrip("/") + "/audio/transcriptions"
        self._key: str = getattr(settings, f"{settings.provider}_key")
        self._models = ModelFallback([settings.model] if settings.model else defaults, "transcription.model", host)

    async def load(self) -> None:
        if not self._key and not self._settings.url:
            raise bea.BeaError(f"Set {self._settings.provider.upper()}_API_KEY, or transcribe with faster_whisper.")
        await self._http.open()

    async def transcribe(self, samples: Samples, language: str, names: Sequence[str]) -> Transcript:
        with charging(self._host, "transcription", self._url, len(samples) / HEARING_RATE / 60, TRANSCRIPTION_USD):
            ask = partial(self._transcribe, to_wav(samples, HEARING_RATE), language, names)
            return Transcript(await self._models.ask(ask))

    async def _transcribe(self, wav: bytes, language: str, names: Sequence[str], model: str) -> str:
        fields = {"model": model}
        if language:
            language_field = "languages[]" if model.startswith("gpt-transcribe") else "language"
            fields[language_field] = language
        request: dict[str, Any]
        if self._settings.provider == "openrouter":
            model = model if "/" in model else f"openai/{model}"
            audio = {"data": base64.b64encode(wav).decode(), "format": "wav"}
            request = {"json": {**fields, "model": model, "input_audio": audio}}
        else:
            fields["prompt"] = as_a_prompt(names)
            request = {"data": fields, "files": {"file": ("speech.wav", wav, "audio/wav")}}
        reply = await self._http.post(self._url, self._key, **request)
        try:
            return str(json.loads(reply)["text"] or "")
        except (ValueError, KeyError, TypeError):
            raise bea.BeaError("The server's answer is not a transcript. Check its address.") from None
