"""Checks that do not join the game, since that would throw a running Bea out of it."""

import anyio

import bea
from bea_minecraft.body.connection import BodyConnection, Packet
from bea_minecraft.body.install import find_node, folder_for, is_ready
from bea_minecraft.body.sidecar import ask_sidecar
from bea_minecraft.people import People
from bea_minecraft.settings import MinecraftSettings


async def examine(host: bea.Host) -> list[bea.Finding]:
    settings: MinecraftSettings = host.settings
    settings.check()
    People(settings, host)  # it refuses UUIDs that it cannot read
    if settings.server:
        return [await _examine_headless(host, settings)]
    return [await _examine_mod(host, settings)]


async def _examine_headless(host: bea.Host, settings: MinecraftSettings) -> bea.Finding:
    await find_node()
    if not is_ready(await anyio.to_thread.run_sync(folder_for, host.cache, settings.view)):
        return bea.Finding("The headless body is not installed yet. Run `bea minecraft install`.", "warning")
    name, port = settings.address
    answer = await ask_sidecar(host, {"ping": {"host": name, "port": port, "version": ""}})
    if "fault" in answer:
        return bea.Finding(answer["fault"], "warning" if answer["final"] and settings.version else "fault")
    subject = host.config.persona.subject
    return bea.Finding(f"{settings.server} runs Minecraft {answer['version']}, which {subject} can play.")


async def _examine_mod(host: bea.Host, settings: MinecraftSettings) -> bea.Finding:
    body = BodyConnection(host.clock)
    finding = bea.Finding(f"What answers at {settings.server_url} is not BeaCraft. Check server_url.", "fault")

    async def greeted(packet: Packet) -> None:
        nonlocal finding
        if packet["type"] == "hello":
            finding = bea.Finding(f"BeaCraft answers, in Minecraft {packet.get('mc_version')}.")
            trial.cancel()

    with anyio.move_on_after(10) as trial:
        await body.run(settings.server_url, "", greeted)
    return finding
