"""The models that all listeners share."""

import re
from typing import Any

import numpy as np
from anyio.abc import TaskGroup

import bea
from bea_voice.audio import HEARING_RATE, Samples, decode, from_pcm
from bea_voice.http_client import HttpClient
from bea_voice.languages import code, language_of
from bea_voice.listening.judge import SentenceJudge
from bea_voice.listening.transcribers import HostedTranscriber, LocalWhisper
from bea_voice.listening.vad import Detector, load_session
from bea_voice.loading import Loader, in_thread, reason
from bea_voice.settings import Settings

LONGEST_SECONDS = 28
"""Whisper reads 30 s at a time."""
_TRANSCRIBE_SECONDS = 60.0
_NOT_WORDS = re.compile(r"\[[^\]]*\]|\([^)]*\)|\*[^*]*\*|[♪♫]")  # as in "[music]" and "(coughs)"


class ListeningModels:
    """This loads and runs the voice detector, the transcriber and the sentence judge."""

    def __init__(self, settings: Settings, host: bea.Host, tasks: TaskGroup, http: HttpClient) -> None:
        self._settings = settings
        self._host = host
        self._tasks = tasks
        wanted = settings.transcription
        is_local = wanted.provider == "faster_whisper"
        self._transcriber = LocalWhisper(wanted, host) if is_local else HostedTranscriber(wanted, host, http)
        self._transcriber_loader = Loader(self._transcriber.load, host.clock, tasks)
        self._detector_loader = Loader(self._load_detector, host.clock, tasks)
        self._judge = SentenceJudge(host)
        self._judge_loader = Loader(self._judge.load, host.clock, tasks)
        self._session: Any = None
        self.usual_seconds = 0.0
        """How long the last transcription took."""

    def load_in_background(self) -> None:
        async def load() -> None:
            try:
                await self.load_all()
                self._host.log.info("Listening.")
                self._host.publish(bea.Event("voice.listening"))
            except bea.BeaError as error:
                self.report_failure(error)

        self._tasks.start_soon(load)

    def report_failure(self, error: bea.BeaError) -> None:
        self._host.notify(f"{self._host.config.persona.name} cannot hear. {error}")

    async def load_all(self) -> None:
        await self.detector()
        await self.load_transcriber()
        if self._wants_judge and not await self._judge_loader.wait():
            name = self._host.config.persona.name
            self._host.notify(f"{name} may take a pause for the end of a sentence. {self._judge_loader.failure}")

    async def load_transcriber(self, patience: float = float("inf")) -> None:
        await _require(self._transcriber_loader, "The transcriber", patience)

    async def detector(self) -> Detector:
        await _require(self._detector_loader, "The voice detector")
        return Detector(self._session)

    async def transcribe(self, samples: Samples, patience: float = 30.0) -> str:
        """Raises BeaError. `patience` is for a model that is still loading."""
        await self.load_transcriber(patience)
        began = self._host.clock.now()
        with self._host.clock.move_on_after(_TRANSCRIBE_SECONDS):
            try:
                text = await self._transcriber.transcribe(samples, self._language)
            except Exception as error:
                raise bea.BeaError(f"Transcription failed. {self._host.redact(reason(error))}") from error
            self.usual_seconds = self._host.clock.now() - began
            text = " ".join(_NOT_WORDS.sub(" ", text[:4000]).split())
            return text if any(map(str.isalnum, text)) else ""
        raise bea.BeaError(f"Transcription took over {_TRANSCRIBE_SECONDS:g} s. Choose a smaller model, or a provider.")

    async def is_whole(self, text: str) -> bool:
        """True also where it cannot tell: in other languages, or until the judge is loaded."""
        if not self._wants_judge or not await self._judge_loader.wait(0):
            return True
        language = await in_thread(language_of, text, "en")
        return language != "en" or await self._judge.is_whole(text)

    async def transcribe_file(self, data: bytes) -> str:
        parts = await in_thread(self._speech_in, data)
        return " ".join([await self.transcribe(part, float("inf")) for part in parts]).strip()

    @property
    def _language(self) -> str:
        return code(self._settings.transcription.language) or code(self._host.config.language)

    @property
    def _wants_judge(self) -> bool:
        return self._settings.turns.judge and self._language in ("", "en")

    def _speech_in(self, data: bytes) -> list[Samples]:
        """Cut a file into parts that Whisper can read whole. Noise is left out, as Whisper invents words for it."""
        from faster_whisper.vad import VadOptions, get_speech_timestamps

        samples = from_pcm(decode(data, HEARING_RATE).pcm)
        turns = self._settings.turns
        options = VadOptions(turns.vad_threshold, min_speech_duration_ms=100, max_speech_duration_s=LONGEST_SECONDS)
        if not len(samples):
            return []
        parts: list[Samples] = []
        for span in get_speech_timestamps(samples, options):
            speech = samples[span["start"] : span["end"]]
            if parts and len(parts[-1]) + len(speech) <= LONGEST_SECONDS * HEARING_RATE:
                parts[-1] = np.concatenate([parts[-1], speech])
            else:
                parts.append(speech)
        return parts

    async def _load_detector(self) -> None:
        self._session = await in_thread(load_session)


async def _require(loader: Loader, what: str, patience: float = float("inf")) -> None:
    if not await loader.wait(patience):
        raise bea.BeaError(
            f"{what} cannot be loaded. {loader.failure}" if loader.failure else f"{what} is still loading."
        )
