"""`bea review watch`: the queue in a terminal."""

import sys
from collections.abc import Awaitable, Callable
from functools import partial

import anyio
from prompt_toolkit import Application, PromptSession
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import FormattedTextControl, Layout, Window

import bea
from bea_review.queue import Queue, WaitingLine, is_paused

_KEYS = "P pass   D drop   E edit   H hold   ↑↓ choose   X drop all and pause   R resume   Q quit"
_LOOK_SECONDS = 0.2
_READING_SECONDS = 0.5  # a key that comes sooner after the line changed was meant for the one before


class Screen:
    """Shows the lines that wait, one of them chosen."""

    def __init__(self, host: bea.Host) -> None:
        self._host = host
        self._queue = Queue(host)
        self._lines: list[WaitingLine] = []
        self._chosen: WaitingLine | None = None
        self._chosen_since = 0.0
        self._is_paused = False
        self._message = ""

    async def run(self) -> None:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise bea.ConfigError("This needs a terminal. In a script, use `bea review list`, `pass` and `drop`.")
        while line := await self._until_edit_or_quit():
            await self._attempt(partial(self._edit, line))

    async def _until_edit_or_quit(self) -> WaitingLine | None:
        layout = Layout(Window(FormattedTextControl(self._text, show_cursor=False), wrap_lines=True))
        app = Application[WaitingLine | None](layout, key_bindings=self._keys(), full_screen=True)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._follow, app.invalidate)
            line = await app.run_async()
            tasks.cancel_scope.cancel()
        return line

    async def _follow(self, redraw: Callable[[], None]) -> None:
        while True:
            self._lines = await self._queue.lines()
            self._is_paused = await is_paused(self._host)
            if self._chosen is None or self._chosen.id not in [line.id for line in self._lines]:
                self._chosen = self._lines[0] if self._lines else None
                self._chosen_since = self._host.clock.now()
            redraw()
            await anyio.sleep(_LOOK_SECONDS)

    def _text(self) -> StyleAndTextTuples:
        rows: StyleAndTextTuples = [("bold", "PAUSED   " if self._is_paused else ""), ("", f"{_KEYS}\n")]
        rows.append(("fg:ansired", f"{bea.printable(self._message)}\n"))
        for line in self._lines:
            style = ""
            if self._chosen and line.id == self._chosen.id:
                style = "reverse"
                rows.append(("[SetCursorPosition]", ""))  # so that it scrolls into view
            rows.append((style, f"{line.describe(self._host.clock.now())}\n"))
        return rows if self._lines else [*rows, ("", "No line is waiting.")]

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()

        def bind(key: str, action: Callable[[], Awaitable[object]]) -> None:
            async def handle(event: KeyPressEvent) -> None:
                await self._attempt(action)

            keys.add(key)(handle)
            keys.add(key.upper())(handle)

        async def pass_() -> None:
            if self._host.clock.now() - self._chosen_since >= _READING_SECONDS:
                await self._queue.pass_(await self._current())

        async def drop() -> None:
            await self._queue.drop(await self._current())

        async def hold() -> None:
            await self._queue.keep(await self._current())

        bind("p", pass_)
        bind("d", drop)
        bind("h", hold)
        bind("x", self._queue.stop_everything)
        bind("r", lambda: self._host.owner.pause(False))
        keys.add("up")(lambda event: self._move(-1))
        keys.add("down")(lambda event: self._move(1))
        for key in ("e", "E"):
            keys.add(key)(lambda event: event.app.exit(self._chosen) if self._chosen else None)
        for key in ("q", "Q", "c-c", "c-d"):
            keys.add(key)(lambda event: event.app.exit(None))
        return keys

    def _move(self, step: int) -> None:
        if self._chosen:
            place = [line.id for line in self._lines].index(self._chosen.id) + step
            self._chosen = self._lines[place % len(self._lines)]

    async def _current(self) -> WaitingLine:
        if self._chosen is None:
            raise bea.BeaError("No line is waiting.")
        return await self._queue.find(str(self._chosen.id))

    async def _edit(self, line: WaitingLine) -> None:
        await self._queue.keep(await self._queue.find(str(line.id)))
        try:
            text = await PromptSession[str]().prompt_async("Enter airs it: ", default=bea.printable(line.event.text))
        except (KeyboardInterrupt, EOFError):
            return
        await self._queue.pass_(await self._queue.find(str(line.id)), text)

    async def _attempt(self, action: Callable[[], Awaitable[object]]) -> None:
        self._message = ""
        try:
            await action()
        except bea.BeaError as error:
            self._message = str(error)
