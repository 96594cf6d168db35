"""What Discord needs of a voice. Any skill may supply it, so bea-voice is not imported."""

from typing import TYPE_CHECKING, Protocol, runtime_checkable

if TYPE_CHECKING:
    from bea_voice import Room


@runtime_checkable
class CallVoice(Protocol):
    """This is the part of `bea_voice.VoiceService` that a call uses."""

    def open_room(
        self, conversation: str, *, private: bool, place: str, rate: int, channels: int, latency: float
    ) -> "Room": ...


@runtime_checkable
class Transcriber(Protocol):
    """This is the part of `bea_voice.VoiceService` that a voice message uses."""

    async def transcribe(self, audio: bytes) -> str: ...
