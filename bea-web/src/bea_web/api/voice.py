"""Her ears and her voice in the browser, through whichever skill offers a VoiceService."""

from contextlib import closing, suppress
from typing import Any

import anyio
from litestar import Router, WebSocket, get, websocket
from litestar.datastructures import UploadFile
from litestar.exceptions import WebSocketDisconnect
from litestar.params import FromQuery, MultipartBody
from msgspec import Struct, structs

import bea
from bea_web.api.chat import Answer, Said, converse
from bea_web.api.common import Runtime, not_now, post
from bea_web.live.runtime import PRIVATE, STAGE
from bea_web.server.streams import listening
from bea_web.services import VoiceService

_MAX_AUDIO_BYTES = 25_100_000
_RATE, _FRAMES = 24_000, 960
_MAX_PACKET_BYTES = 2 * _RATE  # a second
_BROWSER_BUFFER_SECONDS = 0.12  # as in frontend/src/sound/speaker.ts


class Recording(Struct):
    """An uploaded audio file."""

    file: UploadFile


class Hearing(Struct):
    """Whether a skill offers a voice, so that `/audio` and `/audio/socket` work."""

    available: bool


@get("/audio")
async def hearing(runtime: Runtime) -> Hearing:
    """It is not a part of `/status`, because the voice takes seconds to start when it is first asked for."""
    return Hearing(await runtime.host.find(VoiceService) is not None)


@post("/audio", request_max_body_size=_MAX_AUDIO_BYTES)
async def audio(
    runtime: Runtime, data: MultipartBody[Recording], private: FromQuery[bool] = False, wait: FromQuery[bool] = True
) -> Answer:
    """Say something aloud, as a WAV, Ogg, WebM, MP3, MP4 or FLAC file, and get her answer."""
    with runtime.while_running():
        voice = await _voice(runtime.host)
        words = await voice.transcribe(await data.file.read())
    if not words:
        raise bea.BeaError(f"{runtime.host.config.persona.name} heard nobody speak in that.")
    answer = await converse(runtime, Said(words, private, wait=wait), "voice")
    return structs.replace(answer, transcript=words)


@websocket("/audio/socket")
async def listen(socket: WebSocket[Any, Any, Any], runtime: Runtime, private: FromQuery[bool] = False) -> None:
    """Her voice as it plays: mono 16-bit PCM at 24 kHz. It closes when the voice restarts."""
    voice = await _voice(runtime.host)
    place = PRIVATE if private else STAGE
    room = voice.open_room(place, private=private, rate=_RATE, listens=False, latency=_BROWSER_BUFFER_SECONDS)
    with closing(room):
        async with listening(socket):
            async for pcm in room.stream(_FRAMES):
                if pcm:
                    await socket.send_bytes(pcm)


@websocket("/audio/microphone")
async def microphone(socket: WebSocket[Any, Any, Any], runtime: Runtime, private: FromQuery[bool] = False) -> None:
    """Send the owner's voice as it is spoken: mono 16-bit PCM at 24 kHz. It closes when the voice restarts."""
    voice = await _voice(runtime.host)
    place = PRIVATE if private else STAGE
    room = voice.open_room(place, private=private, rate=_RATE, listens=True, speaks=False, latency=0)

    async def pass_on() -> None:
        with suppress(OSError, WebSocketDisconnect):
            while 0 < len(pcm := await socket.receive_bytes()) <= _MAX_PACKET_BYTES:
                room.hear(runtime.host.owner.author, pcm)
        room.close()

    with closing(room):
        await socket.accept()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(pass_on)
            await room.wait_closed()
            tasks.cancel_scope.cancel()
    with suppress(OSError, WebSocketDisconnect):
        await socket.close()


async def _voice(host: bea.Host) -> VoiceService:
    voice = await host.find(VoiceService)
    if voice is None:
        whose = host.config.persona.possessive
        raise not_now(f"That needs {whose} voice. Install bea-voice, and switch the skill voice on.")
    return voice


router = Router("/", route_handlers=[hearing, audio, listen, microphone], tags=["Chat"])
