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
Wake = Callable[[], Awaitable["Service"]]
_BLOCK_SECONDS = 0.02
_STALLED_SECONDS = 3.0
_RETRY_SECONDS = 5.0
_PORTAUDIO = threading.RLock()  # it is not thread-safe
_open_streams: set[Any] = set()


@attrs.frozen
class Device:
    index: int
    name: str
    system: str
    channels: int
    rate: int
    default: bool


def _library() -> Any:
    try:
        import sounddevice
    except OSError:
        raise bea.BeaError("PortAudio is missing. Install it, as with `apt install libportaudio2`.") from None
    except Exception as error:
        raise bea.BeaError(f"The sound system cannot be reached ({error}). Check that it is running.") from None
    return sounddevice


def list_devices(kind: Kind) -> list[Device]:
    """It blocks."""
    with _PORTAUDIO:
        library = _library()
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
    """By index, by name, or by part of a name. It blocks."""
    devices, name = list_devices(kind), wanted.strip().casefold()
    if name.isdecimal():
        found = [device for device in devices if device.index == int(name)]
    else:
        found = [device for device in devices if name in device.name.casefold()]
        found.sort(key=lambda device: (device.name.casefold() != name, not device.default))
    if not found:
        which = f"{kind} device {wanted!r}" if name else f"audio {kind} device"
        raise bea.BeaError(f"There is no {which}. See `bea voice devices`.")
    return found[0]


class Line:
    """An open stream to or from a device, and its room."""

    def __init__(self, service: "Service", kind: Kind, device: Device) -> None:
        self.device = device
        self.room: Room | None = None
        self._service = service
        self._kind = kind
        self._channels = 1 if kind == "input" else min(2, device.channels)
        self._loop = asyncio.get_running_loop()
        self._stream: Any = None
        self._blocks = 0

    def start(self) -> None:
        with _PORTAUDIO:
            library = _library()
            stream, callback = (
                (library.RawInputStream, self._record)
                if self._kind == "input"
                else (library.RawOutputStream, self._play)
            )
            try:
                self._stream = stream(
                    self.device.rate,
                    round(self.device.rate * _BLOCK_SECONDS),
                    self.device.index,
                    self._channels,
                    "int16",
                    self._service.settings.buffer_ms / 1000,
                    callback=callback,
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
        while self._blocks != seen:
            seen = self._blocks
            await anyio.sleep(_STALLED_SECONDS)

    def _play(self, out: Any, frames: int, time: object, status: object) -> None:
        self._blocks += 1
        out[:] = (self.room and self.room.pull(frames)) or bytes(len(out))

    def _record(self, pcm: Any, frames: int, time: object, status: object) -> None:
        self._blocks += 1
        if room := self.room:
            self._loop.call_soon_threadsafe(self._hear, room, bytes(pcm))

    def _hear(self, room: "Room", pcm: bytes) -> None:
        room.hear(self._service.host.owner.author, pcm)


@contextlib.asynccontextmanager
async def open_line(service: "Service", kind: Kind, device: Device) -> AsyncIterator[Line]:
    line = Line(service, kind, device)
    try:
        await anyio.to_thread.run_sync(line.start)
        line.open_room()
        yield line
    finally:
        if line.room:
            line.room.close()
        with anyio.move_on_after(2, shield=True):
            await in_thread(line.stop)


async def keep_open(host: bea.Host, wake: Wake, kind: Kind, wanted: str) -> None:
    """Tell of a loss once, and take the device back when it returns."""
    outcome = "She cannot hear you until it is there." if kind == "input" else "She carries on in text."
    told = False
    while True:
        try:
            device = await in_thread(find_device, kind, wanted)
            async with open_line(await wake(), kind, device) as line:
                told = False
                host.status(f"{'listening' if kind == 'input' else 'speaking'} through {device.name}")
                await line.until_lost()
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
            library = _library()
            if library._initialized:
                library._terminate()
            library._initialize()


def _shelter_stderr() -> None:
    """While PortAudio starts, sounddevice points descriptor 2 at nothing. Her log must not go with it."""
    if (usual := sys.__stderr__) and sys.stderr is usual:
        sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, encoding=usual.encoding, errors=usual.errors)


async def run_devices(settings: Settings, host: bea.Host, wake: Wake) -> str:
    """It returns only if there is nothing to keep open: with why, if the reason is that the machine has no sound."""
    outputs = [settings.device, *settings.more_devices] if settings.plays_on("device") else []
    _shelter_stderr()
    if outputs == [""] and not settings.listen:
        try:
            await in_thread(find_device, "output", "")
        except bea.BeaError as error:  # a server: it is not worth a second look
            host.status(str(error))
            return str(error)
    async with anyio.create_task_group() as tasks:
        for wanted in outputs:
            tasks.start_soon(keep_open, host, wake, "output", wanted)
        if settings.listen:
            tasks.start_soon(keep_open, host, wake, "input", settings.microphone)
    return ""
