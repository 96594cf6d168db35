"""Turns that nobody asked for: words into a silence, and opening a conversation."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import attrs

import bea
from bea_life.lines import is_human_line
from bea_life.rhythm import Rhythm, RhythmSettings

_STAGE = "bea:self"
_LOOK_AGAIN_SECONDS = 300.0
_LONGEST_WAIT_SECONDS = 24 * 3600.0
_LINES_READ_AT_START = 300
_RULES = """\
An `idle` line means that nobody is talking to you. You may then say something of your own: a thought that follows \
from earlier, a small story, the next thing on your plan. Keep it short, make it new each time, and never complain \
about the quiet. If you have nothing, stay silent."""


@attrs.frozen
class MonologueSettings:
    """When she speaks up unasked, and about what."""

    idle_after: float = bea.setting(
        240.0, "Seconds of silence before she speaks up. 0 for never.", alias="consciousness.idle_after", minimum=0
    )
    prompt_path: Path | None = bea.setting(None, "A Markdown file on what to say then, in place of the built-in text.")
    rhythm: RhythmSettings = attrs.Factory(RhythmSettings)


class Monologue:
    """She fills a long silence, and now and then opens a conversation."""

    Settings = MonologueSettings
    sandbox_safe = True
    setup = bea.Setup(("stream", "full"))

    def __init__(self, settings: MonologueSettings, host: bea.Host) -> None:
        self._settings = settings
        self._host = host
        self._rhythm = Rhythm(settings.rhythm, host)
        self._rules = _RULES
        self._last_sound = host.clock.now()
        self._unanswered = 0
        self._answered = bea.Signal()

    @bea.hookimpl
    @asynccontextmanager
    async def lifecycle(self) -> AsyncIterator[None]:
        self._rules = await self._host.read_prompt(self._settings.prompt_path, default=_RULES)
        # A restart must not undo the backing off.
        recent = await self._host.journal.read(types=["perception", "message"], limit=_LINES_READ_AT_START, newest=True)
        for event in recent:
            self.observe(event)
        yield

    @bea.hookimpl
    async def perceive(self) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._rhythm.run)
            if self._settings.idle_after:
                await self._fill_silences()

    @bea.hookimpl
    def prompt_rules(self, compact: bool) -> str:
        return "On an idle line, say one short new thing of your own." if compact else self._rules

    @bea.hookimpl
    def observe(self, event: bea.Event) -> None:
        self._rhythm.notice(event)
        if event.audience != bea.PUBLIC:  # a DM neither breaks the stage's silence nor answers it
            return
        if is_human_line(event) or event.type == "speech":
            self._last_sound = max(self._last_sound, min(event.ts, self._host.clock.now()))
        if is_human_line(event) and self._unanswered:
            self._unanswered = 0
            self._answered.ring()
        elif event.kind == "idle" and event.conversation == _STAGE:
            self._unanswered += 1

    async def _fill_silences(self) -> None:
        clock = self._host.clock
        while True:
            patience = bea.backoff(self._unanswered, first=self._settings.idle_after, longest=_LONGEST_WAIT_SECONDS)
            silence = clock.now() - self._last_sound
            if silence >= patience and self._host.may_interject:
                self._last_sound = clock.now()
                text = f"It has been quiet for {bea.how_long(silence)}."
                await self._host.perceive(bea.Perception(text, _STAGE, kind="idle", salience=1))
            else:
                wait = patience - silence if silence < patience else _LOOK_AGAIN_SECONDS
                with clock.move_on_after(wait):
                    await self._answered.wait()
