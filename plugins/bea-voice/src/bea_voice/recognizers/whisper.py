"""Whisper on this machine. It knows many languages, and takes as long for one word as for 30 s."""

import contextlib
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import anyio

import bea
from bea_voice.audio import HEARING_RATE, Samples
from bea_voice.loading import in_thread
from bea_voice.recognizers.convert import WHISPER, converted_folder, fetch_converted
from bea_voice.recognizers.transcript import Transcript, as_a_prompt
from bea_voice.settings import TranscriptionSettings

_TOKENS_A_SECOND = 12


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

    async def transcribe(self, samples: Samples, language: str, names: Sequence[str]) -> Transcript:
        def run() -> str:
            with self._busy:
                anyio.from_thread.check_cancelled()  # the speaker went on while this waited
                segments, _ = self._model.transcribe(
                    samples,
                    language=language or "en",
                    # This finds the language from the one pass of the encoder. `language=None` would take two.
                    multilingual=not language and self._model.model.is_multilingual,
                    beam_size=self._settings.beam,
                    hotwords=as_a_prompt(names),
                    temperature=0.0,
                    without_timestamps=True,
                    condition_on_previous_text=False,
                    max_new_tokens=min(400, 16 + _TOKENS_A_SECOND * len(samples) // HEARING_RATE),  # it loops on noise
                )
                return "".join(segment.text for segment in segments if segment.compression_ratio < 2.4)

        async with self._queue:
            return Transcript(await in_thread(run))

    async def _download(self, name: str) -> Path:
        def repositories() -> dict[str, str]:
            from faster_whisper.utils import _MODELS

            return dict(_MODELS)

        known = await in_thread(repositories)
        root = self._settings.download_root
        if name not in known and name.count("/") != 1:
            sizes = ", ".join([*known, "moonshine-base"])
            raise bea.BeaError(f"There is no model {name}. Choose a folder, or one of {sizes}.")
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
