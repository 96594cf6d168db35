"""Speech to text, here or through a provider."""

import base64
import contextlib
import json
import threading
from functools import partial
from pathlib import Path
from typing import Any

import anyio

import bea
from bea_voice.audio import HEARING_RATE, Samples, to_wav
from bea_voice.charges import TRANSCRIPTION_USD, charging
from bea_voice.http_client import HttpClient
from bea_voice.listening.convert import WHISPER, converted_folder, fetch_converted
from bea_voice.loading import in_thread
from bea_voice.model_fallback import ModelFallback
from bea_voice.settings import TranscriptionSettings

_TOKENS_A_SECOND = 12
_PROVIDERS: dict[str, tuple[str, tuple[str, ...]]] = {
    "groq": ("https://api.groq.com/openai/v1", ("whisper-large-v3-turbo", "whisper-large-v3")),
    "openai": ("https://api.openai.com/v1", ("gpt-transcribe",)),
    "openrouter": ("https://openrouter.ai/api/v1", ("openai/whisper-large-v3-turbo", "openai/whisper-large-v3")),
}
"""Each one's address, and its default model followed by what takes its place."""
_COMPATIBLE_MODEL = "whisper-1"  # OpenAI retires it, but it is the name that servers of one's own answer to


class LocalWhisper:
    """This transcribes on this machine, with faster-whisper."""

    def __init__(self, settings: TranscriptionSettings, host: bea.Host) -> None:
        self._settings = settings
        self._host = host
        self._model: Any = None
        self._queue = anyio.Lock()
        self._busy = threading.Lock()  # a run that was given up still holds the processor

    async def load(self) -> None:
        settings = self._settings
        name = settings.model or "small"
        folder = self._host.home / Path(name).expanduser()  # noqa: ASYNC240
        if not folder.is_dir():
            folder = await self._download(name.removeprefix("whisper-"))

        def open_model() -> Any:
            from faster_whisper import WhisperModel

            return WhisperModel(str(folder), device=settings.device, compute_type=settings.compute)

        self._model = await in_thread(open_model)

    async def transcribe(self, samples: Samples, language: str) -> str:
        def run() -> str:
            with self._busy:
                anyio.from_thread.check_cancelled()  # the speaker went on while this waited
                segments, _ = self._model.transcribe(
                    samples,
                    language=language or "en",
                    # This finds the language from the one pass of the encoder. `language=None` would take two.
                    multilingual=not language and self._model.model.is_multilingual,
                    beam_size=self._settings.beam,
                    temperature=0.0,
                    without_timestamps=True,
                    condition_on_previous_text=False,
                    max_new_tokens=min(400, 16 + _TOKENS_A_SECOND * len(samples) // HEARING_RATE),  # it loops on noise
                )
                return "".join(segment.text for segment in segments if segment.compression_ratio < 2.4)

        async with self._queue:
            return await in_thread(run)

    async def _download(self, name: str) -> Path:
        def repositories() -> dict[str, str]:
            from faster_whisper.utils import _MODELS

            return dict(_MODELS)

        known = await in_thread(repositories)
        root = self._settings.download_root
        if name not in known and name.count("/") != 1:
            raise bea.BeaError(f"There is no Whisper model {name}. Choose a folder, or one of {', '.join(known)}.")
        original = name if "/" in name else f"openai/whisper-{name}"
        if not converted_folder(self._host, original, root).is_dir():
            with contextlib.suppress(bea.BeaError):  # the original weights are a larger download, so they come second
                return await self._download_ready_made(known.get(name, name))
        return await fetch_converted(self._host, original, WHISPER, root)

    async def _download_ready_made(self, repository: str) -> Path:
        fetch = partial(self._host.download, repository, folder=self._settings.download_root)
        is_newer = any(word in repository for word in ("v3", "turbo", "distil"))
        more = ("vocabulary.json", "preprocessor_config.json") if is_newer else ("vocabulary.txt",)
        for file in ("model.bin", "config.json", "tokenizer.json", *more):
            path = await fetch(file)
        return path.parent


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

    async def transcribe(self, samples: Samples, language: str) -> str:
        with charging(self._host, "transcription", self._url, len(samples) / HEARING_RATE / 60, TRANSCRIPTION_USD):
            return await self._models.ask(partial(self._transcribe, to_wav(samples, HEARING_RATE), language))

    async def _transcribe(self, wav: bytes, language: str, model: str) -> str:
        fields = {"model": model}
        if language:
            language_field = "languages[]" if model.startswith("gpt-transcribe") else "language"
            fields[language_field] = language
        request: dict[str, Any] = {"data": fields, "files": {"file": ("speech.wav", wav, "audio/wav")}}
        if self._settings.provider == "openrouter":
            model = model if "/" in model else f"openai/{model}"
            audio = {"data": base64.b64encode(wav).decode(), "format": "wav"}
            request = {"json": {**fields, "model": model, "input_audio": audio}}
        reply = await self._http.post(self._url, self._key, **request)
        try:
            return str(json.loads(reply)["text"] or "")
        except (ValueError, KeyError, TypeError):
            raise bea.BeaError("The server's answer is not a transcript. Check its address.") from None
