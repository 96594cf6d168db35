"""What `bea doctor` finds. It downloads nothing; `bea voice test` tries the models."""

import bea
from bea_voice.devices import Kind, find_device
from bea_voice.loading import in_thread
from bea_voice.service import open_service
from bea_voice.settings import Settings


async def examine(host: bea.Host) -> list[bea.Finding]:
    settings: Settings = host.settings
    findings = []
    async with open_service(settings, host) as service:
        outputs = (settings.device, *settings.more_devices) if settings.plays_on("device") else ()
        findings += [await _look_for("output", wanted, needed=wanted != "") for wanted in outputs]
        if settings.listen:
            findings.append(await _look_for("input", settings.microphone, needed=True))
        engines = await service.pool.engines()
        for name in service.pool.order:
            if name not in engines:
                known = ", ".join(engines)
                findings.append(bea.Finding(f"Unless a plugin adds it, {name} is no engine. Try {known}.", "warning"))
            elif name not in ("kokoro", "piper"):
                try:
                    await engines[name].load()
                except bea.BeaError as error:
                    findings.append(bea.Finding(f"The engine {name} is not set up. {error}", "fault"))
        if settings.transcription.provider != "faster_whisper":
            try:
                await service.hearing.load_transcriber()
            except bea.BeaError as error:
                findings.append(bea.Finding(str(error), "fault"))
    return [*findings, bea.Finding(f"Engines: {', '.join(service.pool.order)}. `bea voice test` tries them.")]


async def fetch_models(host: bea.Host) -> None:
    async with open_service(host.settings, host) as service:
        await service.pool.warm()
        await service.hearing.load_all()


async def _look_for(kind: Kind, wanted: str, *, needed: bool) -> bea.Finding:
    try:
        return bea.Finding(f"Audio {kind}: {(await in_thread(find_device, kind, wanted)).name}.")
    except bea.BeaError as error:
        return bea.Finding(str(error), "fault" if needed else "warning")
