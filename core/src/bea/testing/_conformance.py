"""What every skill must do, as one check."""

import asyncio
import contextlib
import json
import logging
import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import bea
from bea.llm import ToolSpec
from bea.testing._harness import Harness, harness, resolve_skills
from bea.testing._model import text_of

_SWITCHES = 10
_PATIENCE_SECONDS = 10
_POOL_THREADS = re.compile(r"AnyIO worker|asyncio_\d|ThreadPoolExecutor")  # they are shared, and outlive any one skill


async def check_conformance(
    skill: type | str | Mapping[str, type], *beside: type | str, config: Mapping[str, Any] | None = None
) -> None:
    """Check what every skill must do, or raise AssertionError.

    It must start, offer valid tools, survive ten switches, leave no task, thread or open file behind, and show its
    secret settings in no log, event or prompt.

    Args:
        skill: as for `harness`.
        beside: skills that it needs.
        config: settings by path, secret ones included. Point it at servers of your own.
    """
    (subject,) = resolve_skills((skill,))
    name, switch = subject.name, f"skills.{subject.name}.enabled"
    config = config or {}
    secrets = [str(config[each.path]) for each in subject.settings if each.declared.secret and config.get(each.path)]
    with _logged() as log:
        async with harness(skill, *beside, config={**config, switch: False}) as her:
            tasks = asyncio.all_tasks()
            await _switch(her, name, on=True)
            await her.hear("Hello!")
            _check_tools(her.model.requests[-1].tools)
            await _switch(her, name, on=False)
            await _until_gone(her, name, lambda: [task.get_coro() for task in asyncio.all_tasks() - tasks], "tasks")
            threads, files = _threads(), _open_files()  # a library may keep some from its first use
            for _ in range(_SWITCHES):
                await _switch(her, name, on=True)
                await _switch(her, name, on=False)
            await _until_gone(her, name, lambda: [task.get_coro() for task in asyncio.all_tasks() - tasks], "tasks")
            await _until_gone(her, name, lambda: _threads()[len(threads) :], "threads")
            await _until_gone(her, name, lambda: _open_files()[len(files) + _SWITCHES - 1 :], "open files")
    shown = [*log, *(f"{event.text} {dict(event.data)}" for event in her.events), *map(text_of, her.model.requests)]
    assert not any(secret in text for secret in secrets for text in shown), f"{name} shows a secret."


async def _switch(her: Harness, name: str, *, on: bool) -> None:
    await her.configure({f"skills.{name}.enabled": on})
    await her.until(lambda: her.status(name).state in (("running", "failed") if on else ("off",)), timeout=90)
    assert not her.status(name).error, f"{name} failed: {her.status(name).error}"


async def _until_gone(her: Harness, name: str, leftovers: Callable[[], list[Any]], kind: str) -> None:
    with contextlib.suppress(AssertionError):
        await her.until(lambda: not leftovers(), timeout=_PATIENCE_SECONDS)
    assert not leftovers(), f"{name} left {kind} behind: {leftovers()}"


def _check_tools(tools: tuple[ToolSpec, ...]) -> None:
    for tool in tools:
        schema = json.loads(json.dumps(tool.parameters))
        assert tool.description, f"The tool {tool.name} has no description. Give it a docstring."
        assert schema.get("type") == "object", f"The parameters of {tool.name} must be a schema of type object."
        undeclared = set(schema.get("required", ())) - set(schema.get("properties", ()))
        assert not undeclared, f"The tool {tool.name} requires what it does not declare: {undeclared}"


def _threads() -> list[str]:
    return [thread.name for thread in threading.enumerate() if not _POOL_THREADS.match(thread.name)]


def _open_files() -> list[str]:
    """Windows has no such list."""
    return [] if os.name == "nt" else os.listdir("/dev/fd")  # noqa: PTH208


@contextlib.contextmanager
def _logged() -> Iterator[list[str]]:
    """What Bea's log would hold before its secrets are masked: all of hers, and libraries' warnings."""
    lines: list[str] = []

    class Collector(logging.Handler):
        """Keeps the lines."""

        def emit(self, record: logging.LogRecord) -> None:
            if record.name.partition(".")[0] == bea.__name__ or record.levelno >= logging.WARNING:
                lines.append(self.format(record))

    hers = logging.getLogger("bea")
    level = hers.level
    hers.setLevel(logging.DEBUG)
    collector = Collector()
    logging.getLogger().addHandler(collector)
    try:
        yield lines
    finally:
        logging.getLogger().removeHandler(collector)
        hers.setLevel(level)
