"""The skill. This module imports cheaply: the rest loads in a thread once the skill is on."""

import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import anyio

import bea
from bea_voice import commands
from bea_voice.door import Hooks, VoiceService
from bea_voice.settings import Settings as VoiceSettings

if TYPE_CHECKING:
    from bea_voice.service import Service


class Voice:
    """She speaks aloud, and listens in calls or through the microphone."""

    Settings = VoiceSettings
    starts_on = True
    hookspecs = Hooks
    commands = (commands.voice,)
    _service: "Service"

    def __init__(self, settings: VoiceSettings, host: bea.Host) -> None:
        self._settings = settings
        self._host = host

    @bea.hookimpl
    @asynccontextmanager
    async def lifecycle(self) -> AsyncIterator[None]:
        await anyio.to_thread.run_sync(importlib.import_module, "bea_voice.devices")
        from bea_voice.service import open_service

        async with open_service(self._settings, self._host) as self._service:
            yield

    @bea.hookimpl
    async def perceive(self) -> None:
        from bea_voice.devices import run_devices

        await run_devices(self._service)
        await anyio.sleep_forever()

    @bea.hookimpl
    def outlets(self) -> list[bea.Outlet]:
        return [bea.Outlet("voice", speak=self._service.speak, hears=self._service.hears)]

    @bea.hookimpl
    def observe(self, event: bea.Event) -> None:
        if event.type == "idle":
            self._service.ended_turns.append(event.turn)

    @bea.hookimpl
    def voice_service(self) -> VoiceService:
        return self._service

    @staticmethod
    async def doctor(host: bea.Host) -> list[bea.Finding]:
        from bea_voice.checks import examine

        return await examine(host)
