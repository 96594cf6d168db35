"""The voices of Microsoft Edge: free and keyless, but not local."""

from collections.abc import Sequence
from typing import Any

import bea
from bea_voice.audio import decode
from bea_voice.hooks import Delivery, Sound, SpeechEngine
from bea_voice.languages import code
from bea_voice.loading import in_thread
from bea_voice.settings import EdgeSettings

_VOICES = {
    "ko": "ko-KR-SunHiNeural",
    "ja": "ja-JP-NanamiNeural",
    "zh": "zh-CN-XiaoxiaoNeural",
}
_ANY_LANGUAGE = "en-US-AvaMultilingualNeural"
_USUAL_HERTZ = 200


class Edge(SpeechEngine):
    """This engine sends each clause to Microsoft's speech service."""

    name = "edge"

    def __init__(self, settings: EdgeSettings) -> None:
        self._settings = settings
        self._library: Any = None

    async def load(self) -> None:
        self._library = await bea.import_in_thread("edge_tts")

    async def voices(self) -> Sequence[str]:
        await self.load()
        return sorted(voice["ShortName"] for voice in await self._library.list_voices())

    async def synthesize(self, text: str, delivery: Delivery) -> Sound:
        settings = self._settings
        speaks_it = code(settings.voice) == delivery.language or "Multilingual" in settings.voice
        request = self._library.Communicate(
            text,
            settings.voice if speaks_it else _VOICES.get(delivery.language, _ANY_LANGUAGE),
            rate=_shifted(settings.rate, "%", 100 * (delivery.speed - 1)),
            pitch=_shifted(settings.pitch, "Hz", _USUAL_HERTZ * (delivery.pitch - 1)),
            volume=_shifted(settings.volume, "%", 0),
        )
        mp3 = b"".join([piece["data"] async for piece in request.stream() if piece["type"] == "audio"])
        return await in_thread(decode, mp3, 24_000)


def _shifted(value: str, unit: str, by: float) -> str:
    return f"{round(int(value.removesuffix(unit)) + by):+d}{unit}"
