"""What other skills may rely on. It imports nothing heavy."""

# mypy: disable-error-code="empty-body"

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Protocol, runtime_checkable

from attrs import field, frozen

import bea


class Room(Protocol):
    """A place with sound. All audio is 16-bit little-endian PCM, interleaved, at the room's rate and channels."""

    latency: float
    """Seconds from `pull` until people hear it. Keep it true: the mouth, captions and her memory follow it."""

    @property
    def closed(self) -> bool: ...

    def hear(self, speaker: bea.Author, pcm: bytes) -> None:
        """Give her what one person just said, in pieces of any size. A gap counts as silence."""

    def leave(self, speaker: bea.Author) -> None:
        """They are gone. What they had said is still heard."""

    def pull(self, frames: int) -> bytes | None:
        """Exactly that many frames of her voice, ducked, or None while she is silent. Any thread may call it."""

    def stream(self, frames: int) -> AsyncIterator[bytes | None]:
        """`pull`, paced in real time until the room closes. It yields None once each time that she falls silent."""

    async def wait_closed(self) -> None:
        """Return when it is closed, as when the voice skill restarts. Open it again from a new service."""

    def close(self) -> None: ...


@runtime_checkable
class VoiceService(Protocol):
    """Speech and listening for other skills. It is valid until its skill restarts, so ask for it each time."""

    @property
    def audible(self) -> bool:
        """Whether the stage's speech has an output and a voice, so that `voice.*` events will follow it."""

    def open_room(
        self,
        conversation: str,
        *,
        private: bool = False,
        place: str = "",
        rate: int = 48_000,
        channels: int = 1,
        listens: bool = True,
        speaks: bool = True,
        latency: float = 0.0,
    ) -> Room:
        """A room that is not private is on air: it plays the stage's speech. Raises BeaError."""

    async def transcribe(self, audio: bytes) -> str:
        """The words in an audio or video file, or "" if nobody speaks in it. Raises BeaError."""


@frozen
class Delivery:
    """This says how to speak a clause. The numbers follow from the mood, and multiply the engine's own settings."""

    language: str
    """An ISO 639-1 code."""
    mood: bea.Mood = "neutral"
    speed: float = 1.0
    pitch: float = 1.0


@frozen
class Sound:
    """A stretch of audio, as mono 16-bit little-endian PCM."""

    pcm: bytes = field(repr=False)
    rate: int


class SpeechEngine(ABC):
    """An engine turns text into sound. If it raises, the next engine in the pool takes the clause."""

    name: str
    """What the owner writes in `skills.voice.engines`."""

    def speaks(self, language: str) -> bool:
        return True

    async def load(self) -> None:  # noqa: B027
        """Get ready, without blocking the loop. Called in the background before the first clause."""

    async def voices(self) -> Sequence[str]:
        return ()

    @abstractmethod
    async def synthesize(self, text: str, delivery: Delivery) -> Sound: ...


class Hooks:
    """The hooks that the voice skill adds."""

    @bea.hookspec
    def voice_service(self) -> VoiceService:
        """The service that `await host.find(VoiceService)` gives. Another skill may offer its own."""

    @bea.hookspec
    def speech_engines(self) -> Iterable[SpeechEngine]:
        """More engines. Asked before each line, so return the same objects each time."""
