"""Naming the skill that blocks the loop. Skills share the process, so it cannot be stopped, only named."""

import sys
import threading
import time
import traceback
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from types import FrameType

import anyio

from bea._core.config.discovery import Skill

_BEAT_SECONDS = 0.25
_BLOCKED_SECONDS = 1.25  # of one skill's own doing
_MAX_UNREPORTED = 20


async def watch_loop(skills: Sequence[Skill], report: Callable[[str, str], None]) -> None:
    """`report` gets the skill's name and the line that it was stuck on, once the loop moves again."""
    classes = {skill.name: skill.cls for skill in skills if skill.cls and not skill.builtin}
    loop_thread = threading.get_ident()
    finished = threading.Event()
    beat = time.monotonic()
    caught: deque[tuple[str, str]] = deque(maxlen=_MAX_UNREPORTED)

    def look() -> None:
        # The time is added up by skill, or whoever happened to run at the end of another's stall would be named.
        seconds_held: dict[str, float] = defaultdict(float)
        looked = time.monotonic()
        while not finished.wait(_BEAT_SECONDS):
            previous, looked = looked, time.monotonic()
            if beat > previous:
                seconds_held.clear()
            if found := find_culprit(sys._current_frames().get(loop_thread), classes):
                name = found[0]
                seconds_held[name] += looked - max(previous, beat)
                if seconds_held[name] >= _BLOCKED_SECONDS:
                    caught.append(found)
                    del seconds_held[name]

    threading.Thread(target=look, name="bea watchdog", daemon=True).start()
    try:
        while True:
            beat = time.monotonic()
            while caught:
                report(*caught.popleft())
            await anyio.sleep(_BEAT_SECONDS)
    finally:
        finished.set()


def find_culprit(innermost: FrameType | None, classes: dict[str, type]) -> tuple[str, str] | None:
    """The skill whose code is on this stack, and the place. One package may hold several skills."""
    packages = {_package(cls.__module__) for cls in classes.values()}
    stack = traceback.walk_stack(innermost) if innermost else ()
    frames = [(frame, line) for frame, line in stack if _package(_module(frame)) in packages]
    if not frames:
        return None
    innermost_own, line_number = frames[0]
    place = f"{_module(innermost_own)}, line {line_number}"
    for frame, _ in frames:
        if names := [name for name, cls in classes.items() if _is_method_of(cls, frame)]:
            return " or ".join(names), place
    # A task of the skill's own has no method of its class on the stack, so go by the nearest module.
    modules = [_module(frame) for frame, _ in frames]
    nearness = {name: max(_shared_parts(cls.__module__, each) for each in modules) for name, cls in classes.items()}
    return " or ".join(name for name in classes if nearness[name] == max(nearness.values())), place


def _is_method_of(cls: type, frame: FrameType) -> bool:
    return any(
        _module(frame) == base.__module__ and frame.f_code.co_qualname.startswith(f"{base.__qualname__}.")
        for base in cls.__mro__
    )


def _shared_parts(module: str, other: str) -> int:
    count = 0
    for mine, theirs in zip(module.split("."), other.split("."), strict=False):
        if mine != theirs:
            break
        count += 1
    return count


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", ""))


def _package(module: str) -> str:
    return module.partition(".")[0]
