"""Loudspeakers, virtual cables and the microphone, each as a room."""

import asyncio
import contextlib
import os
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TYPE_CHECKING, Any, Literal

import anyio
import attrs

import bea
from bea_voice.loading import in_thread
from bea_voice.settings import DEVICE, MICROPHONE, Settings

if TYPE_CHECKING:
    from bea_voice.room import Room
    from bea_voice.service import Service

Kind = Literal["input", "output"]
GetService = Callable[[], Awaitable["Service"]]
_BLOCK_SECONDS = 0.02
_STALLED_SECONDS = 3.0
_RETRY_SECONDS = 5.0
_PORTAUDIO = threading.RLock()  # it is not thread-safe
_open_streams: set[Any] = set()


@attrs.frozen
class Device:
    """An input or an output, as PortAudio lists it."""

    index: int
    name: str
    system: str
    channels: int
    rate: int
    default: bool


def _sounddevice() -> Any:
    try:
        import sounddevice
    except OSError:
        raise bea.BeaError("PortAudio is missing. Install it, as with `apt install libportaudio2`.") from None
    except Exception as error:
        raise bea.BeaError(f"The sound system cannot be reached ({error}). Check that it is running.") from None
    return sounddevice


def list_devices(kind: Kind) -> list[Device]:
    """List the inputs or the outputs. It blocks."""
    with _PORTAUDIO:
        library = _sounddevice()
        default = library.default.device[kind]
        return [
            Device(
                each["index"],
                each["name"],
                library.query_hostapis(each["hostapi"])["name"],
                each[f"max_{kind}_channels"],
                round(each["default_samplerate"]),
                each["index"] == default,
            )
            for each in library.query_devices()
            if each[f"max_{kind}_channels"]
        ]


def find_device(kind: Kind, wanted: str) -> Device:
    """Find a device by its index, its name, or part of its name. It blocks."""
    devices = list_devices(kind)
    name = wanted.strip().casefold()
    if name.isdecimal():
        found = [device for device in devices if device.index == int(name)]
    else:
        found = [device for device in devices if name in device.name.casefold()]
        found.sort(key=lambda device: (device.name.casefold() != name, not device.default))
    if not found:
        which = f"{kind} device {wanted!r}" if name else f"audio {kind} device"
        raise bea.BeaError(f"There is no {which}. See `bea voice devices`.")
    return found[0]


class DeviceStream:
    """An open stream to or from a device, and its room."""

    def __init__(self, service: "Service", kind: Kind, device: Device) -> None:
        self.device = device
        self.room: Room | None = None
        self._service = service
        self._kind = kind
        self._channels = 1 if kind == "input" else min(2, device.channels)
        self._loop = asyncio.get_running_loop()
        self._stream: Any = None
        self._callbacks = 0

    def start(self) -> None:
        with _PORTAUDIO:
            library = _sounddevice()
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
                _open_streams.add(self._stream)
                self._stream.start()
            except library.PortAudioError as error:
                cure = "Close what is using it, or choose another from `bea voice devices`."
                raise bea.BeaError(f"The device {self.device.name} cannot be opened ({error}). {cure}") from None

    def open_room(self) -> None:
        listens = self._kind == "input"
        self.room = self._service.open_room(
            MICROPHONE if listens else DEVICE,
            place="the microphone" if listens else "",
            rate=self.device.rate,
            channels=self._channels,
            listens=listens,
            speaks=not listens,
            latency=self._stream.latency + self._service.settings.extra_latency,
        )

    def stop(self) -> None:
        with _PORTAUDIO:
            if self._stream is not None:
                self._stream.close()
                _open_streams.discard(self._stream)

    async def until_lost(self) -> None:
        """Some systems end the stream of a device that is unplugged. Others just stop calling."""
        seen = -1
        while self._callbacks != seen:
            seen = self._callbacks
            await anyio.sleep(_STALLED_SECONDS)

    def _play(self, out: Any, frames: int, time: object, status: object) -> None:
        self._callbacks += 1
        pcm = self.room.pull(frames) if self.room else None
        out[:] = pcm or bytes(len(out))

    def _record(self, pcm: Any, frames: int, time: object, status: object) -> None:
        self._callbacks += 1
        if room := self.room:
            self._loop.call_soon_threadsafe(self._hear, room, bytes(pcm))

    def _hear(self, room: "Room", pcm: bytes) -> None:
        room.hear(self._service.host.owner.author, pcm)


@contextlib.asynccontextmanager
async def open_stream(service: "Service", kind: Kind, device: Device) -> AsyncIterator[DeviceStream]:
    stream = DeviceStream(service, kind, device)
    try:
        await anyio.to_thread.run_sync(stream.start)
        stream.open_room()
        yield stream
    finally:
        if stream.room:
            stream.room.close()
        with anyio.move_on_after(2, shield=True):
            await in_thread(stream.stop)


async def keep_open(host: bea.Host, get_service: GetService, kind: Kind, wanted: str) -> None:
    """Use a device for ever. If it is lost, tell the owner once, and take it back when it returns."""
    name = host.config.persona.name
    if kind == "input":
        activity, outcome = "listening", f"{name} cannot hear you until it is there."
    else:
        activity, outcome = "speaking", f"{name} carries on in text."
    told = False
    while True:
        try:
            device = await in_thread(find_device, kind, wanted)
            async with open_stream(await get_service(), kind, device) as stream:
                told = False
                host.status(f"{activity} through {device.name}")
                await stream.until_lost()
            problem = f"The audio {kind} {device.name} has gone. Plug it in again."
        except bea.BeaError as error:
            problem = str(error)
        if not told:
            told = True
            host.status(problem)
            host.notify(f"{problem} {outcome}")
        await host.clock.poll(_RETRY_SECONDS)
        await in_thread(_rescan)


def _rescan() -> None:
    """PortAudio lists devices only as it starts, and restarting it would end any stream that still works."""
    with _PORTAUDIO, contextlib.suppress(Exception):  # the next try to open tells what is wrong
        if not _open_streams:
            library = _sounddevice()
            if library._initialized:
                library._terminate()
            library._initialize()


def _duplicate_stderr() -> None:
    """While PortAudio starts, sounddevice points descriptor 2 at nothing. Her log must not go with it."""
    usual = sys.__stderr__
    if usual and sys.stderr is usual:
        sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, encoding=usual.encoding, errors=usual.errors)


async def run_devices(settings: Settings, host: bea.Host, get_service: GetService) -> str:
    """Keep the speakers and the microphone open.

    It returns only if there is nothing to keep open. If that is because the machine has no sound, it returns the
    reason, and otherwise "".
    """
    outputs = settings.output_devices
    _duplicate_stderr()
    if outputs == ("",) and not settings.listen:
        try:
            await in_thread(find_device, "output", "")
        except bea.BeaError as error:  # this is probably a server, so there is no use in looking again
            host.status(str(error))
            return str(error)
    async with anyio.create_task_group() as tasks:
        for wanted in outputs:
            tasks.start_soon(keep_open, host, get_service, "output", wanted)
        if settings.listen:
            tasks.start_soon(keep_open, host, get_service, "input", settings.microphone)
    return ""
