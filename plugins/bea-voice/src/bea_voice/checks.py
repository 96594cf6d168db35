"""What `bea doctor` finds. It downloads nothing; `bea voice test` tries the models."""

import bea
from bea_voice.devices import Kind, find_device
from bea_voice.loading import in_thread
from bea_voice.service import open_service
from bea_voice.settings import Settings
from bea_voice.speaking.pool import LOCAL_ENGINES, EnginePool


async def examine(host: bea.Host) -> list[bea.Finding]:
    settings: Settings = host.settings
    findings = await _examine_devices(settings)
    async with open_service(settings, host) as service:
        findings += await _examine_engines(service.pool)
        if settings.transcription.provider != "faster_whisper":
            try:
                await service.listening.recognizers.load()
            except bea.BeaError as error:
                findings.append(bea.Finding(str(error), "fault"))
    return [*findings, bea.Finding(f"Engines: {', '.join(service.pool.order)}. `bea voice test` tries them.")]


async def fetch_models(host: bea.Host) -> None:
    async with open_service(host.settings, host) as service:
        await service.pool.warm()
        await service.listening.load_all()


async def _examine_devices(settings: Settings) -> list[bea.Finding]:
    findings = [await _look_for("output", wanted, needed=wanted != "") for wanted in settings.output_devices]
    if settings.listen:
        findings.append(await _look_for("input", settings.microphone, needed=True))
    return findings


async def _examine_engines(pool: EnginePool) -> list[bea.Finding]:
    findings = []
    engines = await pool.engines()
    for name in pool.order:
        if name not in engines:
            known = ", ".join(engines)
            findings.append(bea.Finding(f"Unless a plugin adds it, {name} is no engine. Try {known}.", "warning"))
        elif name not in LOCAL_ENGINES:  # loading those would download them
            try:
                await engines[name].load()
            except bea.BeaError as error:
                findings.append(bea.Finding(f"The engine {name} is not set up. {error}", "fault"))
    return findings


async def _look_for(kind: Kind, wanted: str, *, needed: bool) -> bea.Finding:
    try:
        device = await in_thread(find_device, kind, wanted)
        return bea.Finding(f"Audio {kind}: {device.name}.")
    except bea.BeaError as error:
        return bea.Finding(str(error), "fault" if needed else "warning")
