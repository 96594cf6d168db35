"""Naming the skill that blocks the loop. Skills share the process, so it cannot be stopped, only named."""

import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from types import FrameType

import anyio

from bea._core.plugins.discovery import Skill

_BEAT_SECONDS = 0.5
_BLOCKED_SECONDS = 1.5


async def watch_loop(skills: Sequence[Skill], report: Callable[[str, str], None]) -> None:
    """`report` gets the skill's name and the line that it was stuck on, once the loop moves again."""
    packages = {s.cls.__module__.partition(".")[0]: s.name for s in skills if s.cls and not s.builtin}
    loop_thread, finished = threading.get_ident(), threading.Event()
    beat = time.monotonic()
    caught: dict[str, str] = {}

    def look() -> None:
        while not finished.wait(_BEAT_SECONDS):
            if time.monotonic() - beat > _BLOCKED_SECONDS:
                caught.update(_culprit(sys._current_frames().get(loop_thread), packages))

    threading.Thread(target=look, name="bea watchdog", daemon=True).start()
    try:
        while True:
            beat = time.monotonic()
            while caught:
                report(*caught.popitem())
            await anyio.sleep(_BEAT_SECONDS)
    finally:
        finished.set()


def _culprit(innermost: FrameType | None, packages: dict[str, str]) -> dict[str, str]:
    for frame, line in traceback.walk_stack(innermost) if innermost else ():
        module = frame.f_globals.get("__name__", "")
        if name := packages.get(module.partition(".")[0]):
            return {name: f"{module}, line {line}"}
    return {}
