"""Keeping the devices open. On a machine with none, nothing heavy is imported."""

import os
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import anyio

import bea
from bea_voice.devices import Kind, find_device, rescan
from bea_voice.loading import in_thread
from bea_voice.settings import Settings

if TYPE_CHECKING:
    from bea_voice.service import Service

GetService = Callable[[], Awaitable["Service"]]
_RETRY_SECONDS = 5.0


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
            service = await get_service()
            streams = await bea.import_in_thread("bea_voice.device_stream")
            settings = service.settings
            is_echoed = settings.listen and settings.cancel_echo and wanted == settings.device
            async with streams.open_stream(service, kind, device, is_echoed=is_echoed) as stream:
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
        await in_thread(rescan)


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
