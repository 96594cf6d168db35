"""Her ears and her voice in the browser, through the voice skill."""

from contextlib import closing
from typing import TYPE_CHECKING, Any

from litestar import Router, WebSocket, websocket
from litestar.datastructures import UploadFile
from litestar.params import FromQuery, MultipartBody
from msgspec import Struct, structs

import bea
from bea_web.api.chat import Answer, Said, converse
from bea_web.api.common import Desk, not_now, post
from bea_web.live.desk import PRIVATE, STAGE
from bea_web.server.streams import listening

if TYPE_CHECKING:
    from bea_voice import VoiceService

_MAX_AUDIO_BYTES = 25_100_000
_RATE, _FRAMES = 24_000, 960
_BROWSER_BUFFER_SECONDS = 0.12  # as in frontend/src/sound/speaker.ts


class Recording(Struct):
    file: UploadFile


@post("/audio", request_max_body_size=_MAX_AUDIO_BYTES)
async def audio(
    desk: Desk, data: MultipartBody[Recording], private: FromQuery[bool] = False, wait: FromQuery[bool] = True
) -> Answer:
    """Say something aloud, as a WAV, Ogg, WebM, MP3, MP4 or FLAC file, and get her answer."""
    with desk.while_running():
        words = await (await _voice(desk.host)).transcribe(await data.file.read())
    if not words:
        raise bea.BeaError("She heard nobody speak in that.")
    return structs.replace(await converse(desk, Said(words, private, wait=wait), "voice"), transcript=words)


@websocket("/audio/socket")
async def listen(socket: WebSocket[Any, Any, Any], desk: Desk, private: FromQuery[bool] = False) -> None:
    """Her voice as it plays: mono 16-bit PCM at 24 kHz. It closes when the voice restarts."""
    voice, place = await _voice(desk.host), PRIVATE if private else STAGE
    room = voice.open_room(place, private=private, rate=_RATE, listens=False, latency=_BROWSER_BUFFER_SECONDS)
    with closing(room):
        async with listening(socket):
            async for pcm in room.stream(_FRAMES):
                if pcm:
                    await socket.send_bytes(pcm)


async def _voice(host: bea.Host) -> "VoiceService":
    voice: VoiceService | None = (await host.call("voice_service")).get("voice")
    if voice is None:
        raise not_now("That needs her voice. Install bea-voice, and switch the skill voice on.")
    return voice


router = Router("/", route_handlers=[audio, listen], tags=["Chat"])
