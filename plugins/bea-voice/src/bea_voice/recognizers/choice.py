"""Which recognizer hears a stretch of speech: the provider, Moonshine for English, or Whisper."""

import math
from collections.abc import Sequence

import anyio
import attrs
from anyio.abc import TaskGroup

import bea
from bea_voice.audio import HEARING_RATE, Samples
from bea_voice.http_client import HttpClient
from bea_voice.languages import code, language_of
from bea_voice.loading import Loader, in_thread, reason
from bea_voice.recognizers.hosted import HostedTranscriber
from bea_voice.recognizers.moonshine import Moonshine
from bea_voice.recognizers.transcript import Recognizer, Transcript
from bea_voice.recognizers.whisper import LocalWhisper
from bea_voice.settings import TranscriptionSettings

_MOONSHINE = "moonshine-"
_LOCAL_SECONDS = 60.0
_HOSTED_SECONDS = 15.0
_HOSTED_REST_SECONDS = 20.0
_FOREIGN_DOUBT = 0.48
_SHORTEST_TO_TELL_SECONDS = 1.5
_SURE_PAUSE_SECONDS = 0.3
_SECOND_OPINION_SECONDS = 10.0  # enough to load Whisper, but a download goes on without the sentence
_VERDICT_SECONDS = 600.0


@attrs.define
class LanguageGuess:
    """What one person seems to speak, where no language is set."""

    language: str = "en"
    confirmed_at: float = -math.inf


class _Loaded:
    """A recognizer that is loaded when it is first needed. Its methods raise BeaError."""

    def __init__(self, recognizer: Recognizer, most_seconds: float, host: bea.Host, tasks: TaskGroup) -> None:
        self._recognizer = recognizer
        self._most_seconds = most_seconds
        self._host = host
        self.loader = Loader(recognizer.load, host.clock, tasks)

    async def load(self, patience: float = math.inf) -> None:
        await self.loader.require("The transcriber", patience)

    async def transcribe(self, samples: Samples, language: str, names: Sequence[str], patience: float) -> Transcript:
        await self.load(patience)
        with self._host.clock.move_on_after(self._most_seconds):
            try:
                return await self._recognizer.transcribe(samples, language, names)
            except Exception as error:
                raise bea.BeaError(f"Transcription failed. {self._host.redact(reason(error))}") from error
        raise bea.BeaError(f"Transcription took over {self._most_seconds:g} s. Choose another model or provider.")


class Recognizers:
    """A model that the owner has named hears everything. While a provider fails, this machine's default does."""

    def __init__(self, settings: TranscriptionSettings, host: bea.Host, tasks: TaskGroup, http: HttpClient) -> None:
        self._host = host
        self._tasks = tasks
        self._hosted: _Loaded | None = None
        if settings.provider != "faster_whisper":
            self._hosted = _Loaded(HostedTranscriber(settings, host, http), _HOSTED_SECONDS, host, tasks)
            settings = attrs.evolve(settings, model="")
        self._settings = settings
        self._hosted_rests_until = -math.inf
        self._heard_foreign_at = -math.inf
        self._is_moonshine_named = settings.model.lower().startswith(_MOONSHINE)
        size = settings.model.lower().removeprefix(_MOONSHINE) if self._is_moonshine_named else "base"
        self._moonshine = _Loaded(Moonshine(size, host, settings.download_root), _LOCAL_SECONDS, host, tasks)
        self._whisper = self._new_whisper()

    @property
    def language(self) -> str:
        return code(self._settings.language) or code(self._host.config.language)

    @property
    def is_hosted(self) -> bool:
        return self._hosted is not None and self._host.clock.now() >= self._hosted_rests_until

    def is_quick_for(self, guess: LanguageGuess) -> bool:
        """Whether a short stretch of that person's speech costs less than a long one."""
        return not self.is_hosted and self._local_for(guess) is self._moonshine

    async def load(self) -> None:
        """The one that will be asked first. Raises BeaError."""
        await (self._hosted or await self._usable_for(LanguageGuess(), math.inf)).load()

    async def transcribe(
        self, samples: Samples, names: Sequence[str], guess: LanguageGuess, patience: float
    ) -> Transcript:
        """Raises BeaError. `patience` is for a model that is still loading."""
        if self._hosted and self.is_hosted:
            try:
                return await self._hosted.transcribe(samples, self.language, names, patience)
            except bea.BeaError as error:
                self._hosted_rests_until = self._host.clock.now() + _HOSTED_REST_SECONDS
                self._host.notify(f"{error} This machine transcribes meanwhile.", key="hosted transcription")
        # A stand-in for the provider is fetched only now, and the sentence waits for it.
        return await self._transcribe_here(samples, names, guess, math.inf if self._hosted else patience)

    async def _transcribe_here(
        self, samples: Samples, names: Sequence[str], guess: LanguageGuess, patience: float
    ) -> Transcript:
        recognizer = await self._usable_for(guess, patience)
        transcript = await recognizer.transcribe(samples, self.language, names, patience)
        if self.language or self._settings.model:
            return transcript
        if recognizer is self._moonshine:
            if not self._may_be_foreign(transcript, samples, guess):
                return transcript
            await anyio.sleep(_SURE_PAUSE_SECONDS)  # Whisper cannot be stopped, and they may well go on
            if math.isfinite(patience):  # a file can wait for the download, but a conversation cannot
                patience = _SECOND_OPINION_SECONDS
            try:
                transcript = await self._whisper.transcribe(samples, "", names, patience)
            except bea.BeaError as error:
                self._host.notify(f"Only English is understood for now. {error}", key="whisper")
                return transcript
        await self._note_language(transcript, guess)
        return transcript

    def _local_for(self, guess: LanguageGuess) -> _Loaded:
        if self._settings.model:
            return self._moonshine if self._is_moonshine_named else self._whisper
        is_english = (self.language or guess.language) == "en"
        return self._moonshine if is_english and self._settings.device == "cpu" else self._whisper

    async def _usable_for(self, guess: LanguageGuess, patience: float) -> _Loaded:
        """If the default cannot be had, Whisper may be on the disk already."""
        wanted = self._local_for(guess)
        if self._settings.model or await wanted.loader.wait(patience) or not wanted.loader.failure:
            return wanted
        return self._whisper

    def _may_be_foreign(self, transcript: Transcript, samples: Samples, guess: LanguageGuess) -> bool:
        """Moonshine makes unlikely words of another language, or none."""
        was_checked = self._host.clock.now() - guess.confirmed_at < _VERDICT_SECONDS
        is_long_enough = len(samples) >= _SHORTEST_TO_TELL_SECONDS * HEARING_RATE
        return is_long_enough and not was_checked and (transcript.doubt > _FOREIGN_DOUBT or not transcript.text)

    async def _note_language(self, transcript: Transcript, guess: LanguageGuess) -> None:
        now = self._host.clock.now()
        guess.language = await in_thread(language_of, transcript.text, guess.language)
        if guess.language != "en":
            self._heard_foreign_at = now
        elif self._moonshine.loader.ready and now - self._heard_foreign_at > _VERDICT_SECONDS:
            guess.confirmed_at = now
            self._whisper = self._new_whisper()  # which frees its memory

    def _new_whisper(self) -> _Loaded:
        return _Loaded(LocalWhisper(self._settings, self._host), _LOCAL_SECONDS, self._host, self._tasks)
