"""Finding loudspeakers, virtual cables and microphones."""

import contextlib
import threading
from typing import Any, Literal

import attrs

import bea

Kind = Literal["input", "output"]
PORTAUDIO = threading.RLock()  # it is not thread-safe
open_streams: set[Any] = set()


@attrs.frozen
class Device:
    """An input or an output, as PortAudio lists it."""

    index: int
    name: str
    system: str
    channels: int
    rate: int
    default: bool


def sound_library() -> Any:
    try:
        import sounddevice
    except OSError:
        raise bea.BeaError("PortAudio is missing. Install it, as with `apt install libportaudio2`.") from None
    except Exception as error:
        raise bea.BeaError(f"The sound system cannot be reached ({error}). Check that it is running.") from None
    return sounddevice


def list_devices(kind: Kind) -> list[Device]:
    """List the inputs or the outputs. It blocks."""
    with PORTAUDIO:
        library = sound_library()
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


def rescan() -> None:
    """PortAudio lists devices only as it starts, and restarting it would end any stream that still works."""
    with PORTAUDIO, contextlib.suppress(Exception):  # the next try to open tells what is wrong
        if not open_streams:
            library = sound_library()
            if library._initialized:
                library._terminate()
            library._initialize()
