"""An open loudspeaker, virtual cable or microphone, as a room."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any

import anyio

import bea
from bea_voice.audio import HEARING_RATE, from_pcm
from bea_voice.devices import PORTAUDIO, Device, Kind, open_streams, sound_library
from bea_voice.listening.canceller import Framer
from bea_voice.loading import in_thread
from bea_voice.room import Room
from bea_voice.service import Service
from bea_voice.settings import DEVICE, MICROPHONE

_BLOCK_SECONDS = 0.02
_STALLED_SECONDS = 3.0


class DeviceStream:
    """An open stream to or from a device, and its room."""

    def __init__(self, service: Service, kind: Kind, device: Device, *, is_echoed: bool = False) -> None:
        """`is_echoed` is for the loudspeaker whose sound is taken out of the microphone's."""
        self.device = device
        self.room: Room | None = None
        self._service = service
        self._kind = kind
        self._channels = 1 if kind == "input" else min(2, device.channels)
        self._loop = asyncio.get_running_loop()
        self._stream: Any = None
        self._callbacks = 0
        self._is_echoed = is_echoed
        self._framer = Framer(device.rate)
        self._canceller = service.echo_canceller

    def start(self) -> None:
        if self._kind == "input" and self._service.settings.cancel_echo:
            self._canceller.load()
        with PORTAUDIO:
            library = sound_library()
            is_input = self._kind == "input"
            stream_class = library.RawInputStream if is_input else library.RawOutputStream
            try:
                self._stream = stream_class(
                    samplerate=self.device.rate,
                    blocksize=round(self.device.rate * _BLOCK_SECONDS),
                    device=self.device.index,
                    channels=self._channels,
                    dtype="int16",
                    latency=self._service.settings.buffer_ms / 1000,
                    callback=self._record if is_input else self._play,
                )
                open_streams.add(self._stream)
                self._stream.start()
            except library.PortAudioError as error:
                cure = "Close what is using it, or choose another from `bea voice devices`."
                raise bea.BeaError(f"The device {self.device.name} cannot be opened ({error}). {cure}") from None

    def open_room(self) -> None:
        listens = self._kind == "input"
        self.room = self._service.open_room(
            MICROPHONE if listens else DEVICE,
            place="the microphone" if listens else "",
            rate=HEARING_RATE if listens else self.device.rate,
            channels=self._channels,
            listens=listens,
            speaks=not listens,
            latency=self._stream.latency + self._service.settings.extra_latency,
        )

    def stop(self) -> None:
        with PORTAUDIO:
            if self._stream is not None:
                self._stream.close()
                open_streams.discard(self._stream)

    async def until_lost(self) -> None:
        """Some systems end the stream of a device that is unplugged. Others just stop calling."""
        seen = -1
        while self._callbacks != seen:
            seen = self._callbacks
            await anyio.sleep(_STALLED_SECONDS)

    def _play(self, out: Any, frames: int, time: object, status: object) -> None:
        self._callbacks += 1
        pcm = self.room.pull(frames) if self.room else None
        out[:] = pcm = pcm or bytes(len(out))
        if self._is_echoed:
            for frame in self._framer.frames_of(from_pcm(pcm, self._channels)):
                self._canceller.note_played(frame)

    def _record(self, pcm: Any, frames: int, time: object, status: object) -> None:
        self._callbacks += 1
        if room := self.room:
            heard = b"".join(map(self._canceller.cleaned, self._framer.frames_of(from_pcm(bytes(pcm)))))
            self._loop.call_soon_threadsafe(self._hear, room, heard)

    def _hear(self, room: Room, pcm: bytes) -> None:
        service = self._service
        room.state.is_echo_cancelled = service.settings.cancel_echo and service.has_loudspeaker
        # Or the owner would be heard twice, and in public while they talk to the dashboard in private.
        if not service.has_browser_microphone:
            room.hear(service.host.owner.author, pcm)


@contextlib.asynccontextmanager
async def open_stream(
    service: Service, kind: Kind, device: Device, *, is_echoed: bool = False
) -> AsyncIterator[DeviceStream]:
    stream = DeviceStream(service, kind, device, is_echoed=is_echoed)
    try:
        await anyio.to_thread.run_sync(stream.start)
        stream.open_room()
        yield stream
    finally:
        if stream.room:
            stream.room.close()
        with anyio.move_on_after(2, shield=True):
            await in_thread(stream.stop)
