"""The first load, how soon an event shows, and what open dashboards add to a turn.

A real `bea --web --stdio` process, a loopback model and Chromium, all on this machine.
"""

import random
import re
import shutil
import socket
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import BrowserContext, Page, sync_playwright
from websockets.client import ClientProtocol
from websockets.uri import parse_uri

from bea.testing import ModelServer, Process

TOKEN = "the-benchmarks-own-token"
ROUNDS, TURNS = 3, 10
WATCH = """() => {
  window.shown = {};
  new MutationObserver(() => {
    const marks = document.querySelector(".events")?.textContent.match(/mark\\d+;/g) ?? [];
    requestAnimationFrame(() => setTimeout(() => marks.forEach((mark) => (shown[mark] ??= Date.now()))));
  }).observe(document.body, { childList: true, subtree: true });
}"""


def open_page(browser: BrowserContext, link: str) -> Page:
    page = browser.new_page()
    page.goto(link)
    page.wait_for_selector(".events, .empty")
    return page


def first_load(browser: BrowserContext, link: str) -> None:
    with open_page(browser, link) as page:
        page.wait_for_load_state("networkidle")
        size = page.evaluate("performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)")
    print(f"First load, with headers and data: {size / 1000:.0f} kB (target: under 300)")


def event_delay(browser: BrowserContext, link: str, bea: Process) -> None:
    dice, sent = random.Random(1), {}
    with open_page(browser, f"{link}#/activity") as page:
        page.evaluate(WATCH)
        for number in range(100):
            sent[mark := f"mark{number};"] = time.time() * 1000
            bea.tell(mark, author="ana", conversation="stdio:lobby")
            time.sleep(dice.uniform(0.05, 0.25))
        shown = page.wait_for_function("'mark99;' in shown && shown").json_value()
    delays = [shown[mark] - at for mark, at in sent.items()]
    p95 = statistics.quantiles(delays, n=20)[-1]
    print(f"From stdin to the painted row: median {statistics.median(delays):.0f} ms, p95 {p95:.0f} ms (target: 100)")


def flood(browser: BrowserContext, link: str, bea: Process) -> None:
    frames = """() => new Promise((done) => {
      const times = [];
      const tick = (at) => (times.push(at), at - times[0] < 5000 ? requestAnimationFrame(tick) : done(times));
      requestAnimationFrame(tick);
    })"""
    with open_page(browser, f"{link}#/activity") as page:
        page.evaluate(f"void (window.times = ({frames})())")
        began = time.perf_counter()
        for number in range(10_000):
            bea.tell(f"flood {number}", author=f"guest{number % 500}", conversation="stdio:lobby")
            time.sleep(max(0, began + number / 2000 - time.perf_counter()))
        times = page.evaluate("times")
    print(f"Activity under 2,000 lines a second: {len(times) / 5:.0f} frames a second")


def stall(link: str, bea: Process) -> socket.socket:
    """A dashboard that reads nothing, with every buffer on the way to it full."""
    url, stalled = urlsplit(link), socket.socket()
    stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    stalled.connect((url.hostname, url.port))
    request = ClientProtocol(parse_uri(f"ws://{url.netloc}/events/socket")).connect()
    request.headers["Authorization"] = f"Bearer {TOKEN}"
    stalled.sendall(request.serialize())
    assert b" 101 " in stalled.recv(64)
    for size in [30_000] * 200 + [1] * 10:  # the short ones push the long ones off the pages
        bea.tell("x" * size, author="muted", conversation="stdio:lobby")
        bea.expect("ack")
    return stalled


def turns(bea: Process) -> list[float]:
    spans = []
    for _ in range(TURNS):
        time.sleep(0.7)
        began = time.perf_counter()
        bea.tell("How is it going?")
        bea.expect("turn")
        spans.append((time.perf_counter() - began) * 1000)
    return spans


def overhead(browser: BrowserContext, link: str, bea: Process, model: ModelServer) -> None:
    paces = {"a model that streams its line in 0.3 s": 0.035, "a model that takes no time": 0.0}
    spans = {(name, watched): list[float]() for name in paces for watched in (False, True)}
    bea.tell("/mute stdio:muted")  # so that the filler stays out of her window
    bea.expect("message")
    for watched in [False, True] * ROUNDS:  # in turns, so that a change in the machine's load falls on both
        with ExitStack() as dashboards:
            if watched:
                dashboards.enter_context(stall(link, bea))
                for _ in range(9):
                    dashboards.enter_context(open_page(browser, link))
            for name, model.chunk_seconds in paces.items():
                spans[name, watched] += turns(bea)
    for name in paces:
        alone, watched = (statistics.median(spans[name, each]) for each in (False, True))
        change = f"{watched - alone:+.1f} ms, {watched / alone - 1:+.1%}"
        print(f"A turn with {name}: {alone:.1f} ms; with ten dashboards, one stalled: {change} (target: under 5%)")


def main() -> None:
    with ExitStack() as stack:
        home, model = Path(stack.enter_context(tempfile.TemporaryDirectory())), stack.enter_context(ModelServer())
        model.configure(home, attention={"quiet_hours": [0, 24]})  # only the owner's lines start turns
        process = Process(home, "--web", "--port", "0", plugins="dashboard", environment={"BEA_WEB_TOKEN": TOKEN})
        bea = stack.enter_context(process)
        bea.tell("Hello.")
        bea.expect("turn")
        while not (printed := re.search(r"http\S+token=\S+", bea.log)):
            time.sleep(0.1)
        playwright = stack.enter_context(sync_playwright())
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context()
        first_load(browser, printed[0])
        overhead(browser, printed[0], bea, model)
        event_delay(browser, printed[0], bea)
        flood(browser, printed[0], bea)


if __name__ == "__main__":
    main()
