"""How far mouth and captions are from the sound at the end of a 60-second line, and what the stage costs the voice.

It needs OBS, Xvfb and Chromium. Give `sync` or `cost` to run only that half.
"""

import logging
import shutil
import statistics
import string
import sys
import tempfile
import time
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

import anyio
import obsws_python
from playwright.async_api import async_playwright

import bea
from bea.testing import Harness, harness
from bea_obs.web.link import path_for

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from hum_peer import CONFIG, RATE, Hum, open_call
from obs_peer import PASSWORD, ObsPeer
from vtube_peer import VTubePeer

WORDS, MEASURED, LATENCY = 120, 10, 0.04  # half a second each; the last few; a sound card's buffer
LINE = " ".join(string.ascii_uppercase[n % 26] + "um" + "." * (n % 10 == 9) for n in range(WORDS))
KEY = "a-key-for-the-benchmark"
WATCH = """() => {
  window.seen = [];
  const note = () => seen.push([
    Date.now() / 1000,
    [...document.images].some((image) => image.src.includes("talking") && image.style.opacity === "1"),
    document.getElementById("said").textContent,
  ]);
  new MutationObserver(note).observe(document.body, { subtree: true, childList: true, attributes: true });
}"""


def onsets(samples: Iterable[tuple[float, Any]]) -> list[float]:
    """When the value changes to a true one."""
    return [at for (_, before), (at, value) in pairwise([(0, None), *samples]) if value and value != before]


def initial(caption: str) -> str:
    return "".join(caption.split()[-1:])[:1]


def report(what: str, shown: list[float], heard: list[float]) -> None:
    gaps = [1000 * (a - b) for a, b in zip(shown[-MEASURED:], heard[-MEASURED:], strict=True)]
    print(f"{what}: median {statistics.median(gaps):+.0f} ms, worst {max(gaps, key=abs):+.0f} ms")


async def play_line(her: Harness) -> list[float]:
    """When each word reaches the ear."""
    room, sound = await open_call(her, latency=LATENCY), []
    await her.host.say(LINE)
    with anyio.move_on_after(WORDS / 2 + 2):
        async for pcm in room.stream(RATE // 50):
            silent_samples = (len(pcm) - len(pcm.lstrip(b"\0"))) // 2 if pcm else 0
            sound.append((time.time() + LATENCY + silent_samples / RATE, any(pcm or b"")))
    heard = onsets(sound)
    assert len(heard) == WORDS, "the sound itself broke up"
    return heard


async def in_obs_and_vtube_studio(obs: ObsPeer) -> None:
    obs.ask("CreateInput", sceneName="Scene", inputName="AIText", inputKind="text_ft2_source_v2", inputSettings={})
    captions = []

    def watch_the_end() -> None:
        time.sleep(WORDS / 2 - MEASURED)
        with obsws_python.ReqClient(host="127.0.0.1", port=obs.port, password=PASSWORD) as client:
            until = time.time() + MEASURED + 4
            while time.time() < until:
                text = client.get_input_settings("AIText").input_settings["text"]
                captions.append((time.time(), initial(text)))
                time.sleep(0.004)

    async with VTubePeer() as studio:
        config = {**CONFIG, **studio.config(), **obs.config(caption_backend="obs", link_key=KEY)}
        async with harness("stage", "voice", Hum, config=config, clock=bea.Clock()) as her:
            await her.until(lambda: her.status("stage").detail.count("Connected") == 2)
            (await open_call(her)).close()
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(anyio.to_thread.run_sync, watch_the_end)
                heard = await play_line(her)
    report("VTube Studio, mouth", onsets((at, values["MouthOpen"] > 0.4) for at, values in studio.injected), heard)
    report("OBS, captions", onsets(captions), heard)


async def in_the_browser() -> None:
    config = {"skills.stage.png_render": "stage", "skills.stage.caption_backend": "stage", "skills.stage.link_key": KEY}
    config |= {**CONFIG, "skills.dashboard.port": 0, "skills.dashboard.token": KEY[::-1]}
    async with (
        harness("stage", "voice", "dashboard", Hum, config=config, clock=bea.Clock()) as her,
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"]) as browser,
    ):
        page = await browser.new_page(viewport={"width": 480, "height": 270})
        await page.goto((await her.host.call("web_address"))["dashboard"] + path_for(KEY))
        await page.evaluate(WATCH)
        heard = await play_line(her)
        seen = await page.evaluate("seen")
    report("Browser source, mouth", onsets((at, is_open) for at, is_open, _ in seen), heard)
    report("Browser source, captions", onsets((at, initial(text)) for at, _, text in seen), heard)


async def cost(obs: ObsPeer) -> None:
    """From a line entering the sink to its clause reaching the speech engine, with the stage on and off in turn."""
    times: dict[bool, list[float]] = {True: [], False: []}
    arrive, arrivals = anyio.create_memory_object_stream[float](1)
    hum = Hum.engine.synthesize

    async def timed(*arguments: Any) -> Any:
        arrive.send_nowait(time.perf_counter())
        return await hum(*arguments)

    Hum.engine.synthesize = timed
    async with harness("stage", "voice", Hum, config=CONFIG | obs.config(link_key=KEY), clock=bea.Clock()) as her:
        await open_call(her)
        for is_on in (True, False) * 10:
            await her.configure({"skills.stage.enabled": is_on})
            for _ in range(20):
                began = time.perf_counter()
                await her.host.say("Hello there, everybody.")
                times[is_on].append(await arrivals.receive() - began)
                her.host.interrupt()
                await anyio.sleep(0.02)
    on, off = (1000 * statistics.median(times[is_on]) for is_on in (True, False))
    print(f"To the speech engine: {on:.2f} ms with the stage, {off:.2f} ms without; it adds {on - off:.2f} ms")


async def main(halves: list[str]) -> None:
    logging.disable(logging.ERROR)  # each try is logged while OBS starts
    if "sync" in halves:
        await in_the_browser()
    with tempfile.TemporaryDirectory() as folder, ObsPeer(Path(folder)) as obs:
        if "sync" in halves:
            await in_obs_and_vtube_studio(obs)
        if "cost" in halves:
            await cost(obs)


if __name__ == "__main__":
    anyio.run(main, sys.argv[1:] or ["sync", "cost"])
