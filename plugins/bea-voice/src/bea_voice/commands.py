"""`bea voice`. Each command imports what it needs, so that `bea` itself starts fast."""

import math
import time
from pathlib import Path
from typing import TYPE_CHECKING

import anyio
import attrs
import click

import bea

if TYPE_CHECKING:
    from bea_voice.service import Service
    from bea_voice.speaking.pool import Speech

_TEST_LINE = "Hello! If you can hear this, my voice is working."
_LONGEST_TEXT = 2000


@click.group()
def voice() -> None:
    """Choose and try her voice and her ears."""


@voice.command()
def devices() -> None:
    """List the audio devices."""
    from bea_voice.devices import Kind, list_devices

    setting_for: dict[Kind, str] = {"output": "device", "input": "microphone"}
    for kind, setting in setting_for.items():
        found = list_devices(kind)
        heading = f"{kind.title()}s, for skills.voice.{setting}:"
        click.echo(heading if found else f"{heading} none")
        for device in found:
            row = f"{device.index:4}  {device.name} ({device.system})"
            click.echo(f"{row}  default" if device.default else row)


@voice.command()
@click.argument("engine", required=False)
@bea.with_host
async def voices(host: bea.Host, engine: str | None) -> None:
    """List the voices of ENGINE, or of those in the pool."""
    from bea_voice.loading import reason
    from bea_voice.service import open_service

    async with open_service(host.settings, host) as service:
        engines = await service.pool.engines()
        if engine and engine.lower() not in engines:
            raise bea.BeaError(f"There is no engine {engine}. Choose from {', '.join(engines)}.")
        in_pool = [name for name in service.pool.order if name in engines]
        for name in [engine.lower()] if engine else in_pool:
            try:
                names = await engines[name].voices()
            except Exception as error:
                raise bea.BeaError(f"The voices of {name} cannot be listed. {reason(error)}") from None
            click.echo("\n".join(f"{name}\t{each}" for each in names))


@voice.command()
@click.argument("text")
@click.option("--mood", type=click.Choice(bea.MOODS, case_sensitive=False), default="neutral", help="How to say it.")
@click.option("--engine", help="Use this engine alone.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write a WAV file instead.")
@bea.with_host
async def say(host: bea.Host, text: str, mood: bea.Mood, engine: str | None, output: Path | None) -> None:
    """Say TEXT through the audio device."""
    from bea_voice.audio import to_wav
    from bea_voice.devices import find_device
    from bea_voice.service import open_service

    if not any(map(str.isalnum, text)) or len(text) > _LONGEST_TEXT:
        raise bea.BeaError(f"Give some words to say, in at most {_LONGEST_TEXT:,} characters.")
    settings = attrs.evolve(host.settings, engine=engine, engines=()) if engine else host.settings
    if not output:
        find_device("output", settings.device)  # before any download
    async with open_service(settings, host) as service:
        await service.pool.warm()
        speech = await service.pool.say(text, mood, math.inf)
        if not output:
            await _play(service, speech)
            return
        try:
            await anyio.Path(output).write_bytes(to_wav(speech.samples, speech.rate))
        except OSError as error:
            raise bea.BeaError(f"{output} cannot be written: {error.strerror}.") from None


@voice.command()
@bea.with_host
async def test(host: bea.Host) -> None:
    """Make a line, play it and transcribe it. This downloads the models."""
    from bea_voice.audio import to_wav
    from bea_voice.service import open_service

    async with open_service(host.settings, host) as service:
        await service.pool.warm()
        began = time.perf_counter()
        speech = await service.pool.say(_TEST_LINE, "happy", math.inf)
        seconds = len(speech.samples) / speech.rate
        click.echo(f"Voice: {speech.engine} made {seconds:.1f} s of speech in {time.perf_counter() - began:.2f} s.")
        try:
            device_name = await _play(service, speech)
            click.echo(f"Output: played through {device_name}.")
        except bea.BeaError as error:
            click.echo(f"Output: {error}")
        await service.listening.load_all()
        began = time.perf_counter()
        heard = await service.transcribe(to_wav(speech.samples, speech.rate))
        if not heard:
            raise bea.BeaError("The transcriber found no words in it. Check skills.voice.transcription.")
        click.echo(f"Ears: heard {bea.printable(heard)!r} in {time.perf_counter() - began:.2f} s.")


async def _play(service: "Service", speech: "Speech") -> str:
    """Play it to its end, and return the name of the device."""
    from bea_voice.audio import resample
    from bea_voice.device_stream import open_stream
    from bea_voice.devices import find_device

    device = find_device("output", service.settings.device)
    async with open_stream(service, "output", device) as stream:
        room = stream.room
        assert room
        track = room.player.start(delay=0)
        track.pieces.append(resample(speech.samples, speech.rate, room.rate))
        with anyio.move_on_after(len(speech.samples) / speech.rate + 5):
            while not track.drained:  # noqa: ASYNC110
                await anyio.sleep(0.05)
        if not track.drained:
            raise bea.BeaError(f"{device.name} stopped playing. Choose another from `bea voice devices`.")
        await anyio.sleep(room.latency + 0.1)
    return device.name
