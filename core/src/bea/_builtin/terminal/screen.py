"""The terminal chat. What is still changing is drawn as part of the prompt, so that typing is never garbled."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from prompt_toolkit import PromptSession
from prompt_toolkit.formatted_text import FormattedText, StyleAndTextTuples
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.patch_stdout import patch_stdout
from prompt_toolkit.shortcuts import print_formatted_text

import bea
from bea._builtin.terminal.piped import Take

_DIM, _WARNING = "ansibrightblack", "ansiyellow"
_COLOURS = {
    "neutral": "ansicyan", "happy": "ansigreen", "sad": "ansiblue", "angry": "ansired", "surprised": "ansiyellow",
    "disgusted": "ansigreen", "bored": "ansigray", "love": "ansimagenta",
}  # fmt: skip
_HISTORY_LINES = 500
_SHOWN_AT_START = 6
_BAR = 20


class Screen:
    """The terminal when a person is at it."""

    def __init__(self, host: bea.Host) -> None:
        self._host = host
        self._speaking: bea.Utterance | None = None
        self._thinking = False
        self._unanswered: set[int] = set()
        """Typed lines that wait for a turn, as while her model loads."""
        self._is_paused = False
        self._progress: dict[str, tuple[str, float]] = {}
        self._approvals = bea.OpenApprovals()
        self._history = InMemoryHistory()
        keys = KeyBindings()
        keys.add("c-c")(self._on_ctrl_c)
        self._session = PromptSession[str](self._prompt, history=self._history, key_bindings=keys, erase_when_done=True)

    @contextmanager
    def open(self) -> Iterator[None]:
        progress_log = logging.getLogger("bea.progress")
        progress_log.disabled = True
        try:
            with patch_stdout():
                yield
        finally:
            progress_log.disabled = False

    async def converse(self, take: Take) -> None:
        await self._recall()
        while True:
            try:
                text = (await self._session.prompt_async(handle_sigint=False, set_exception_handler=False)).strip()
            except EOFError:
                self._host.stop()
                return
            if text:
                self._print(("bold", "you › "), ("", text))
                if text.lower() in ("/yes", "/no"):
                    self._answer(text.lower() == "/yes")
                else:
                    await take(text)

    async def show_speech(self, utterance: bea.Utterance) -> None:
        self._speaking = utterance
        try:
            async for _ in utterance:
                self._session.app.invalidate()
        finally:
            self._speaking = None
            cut_off = " (cut off)" if utterance.cancelled else ""
            self._print(*self._her(utterance.mood, utterance.text), (_DIM, cut_off))

    async def show_message(self, message: bea.Message) -> None:
        if message.notice:
            await self.show_note(message.text)
        else:
            self._print(*self._her("neutral", message.text, "written"))

    async def show_note(self, text: str) -> None:
        self._print((_DIM, text))

    def notice(self, event: bea.Event) -> None:
        self._unanswered.difference_update(event.lines if event.type == "failure" else event.settles)
        if event.type in ("thinking", "idle"):
            self._thinking = event.type == "thinking"
        elif event.type == "perception" and event.conversation.startswith("terminal:") and event.is_pending:
            self._unanswered.add(event.seq)
        elif event.type == "pause":
            self._is_paused = event.paused
        elif event.type == "progress":
            self._progress[event.skill] = (event.text, event.share)
        elif event.type == "failure":
            self._print((_WARNING, event.text))
        elif event.type == "call" and event.call.name != "stay_silent":
            on_one_line = " ".join(event.text.split())
            self._print((_DIM, f"  {event.call.name} → {bea.clip(on_one_line, 30)}"))
        elif event.type == "held":
            self._print((_DIM, f"  Line {event.seq} waits for review: {event.text}"))
        elif event.type == "turn" and event.outcome == "silent" and event.settles:
            self._print((_DIM, f"  {self._host.config.persona.name} says nothing."))
        elif not event.settles:
            return
        self._session.app.invalidate()

    async def approve(self, approval: bea.Approval) -> bool:
        try:
            with self._approvals.open(approval) as asked:
                self._session.app.invalidate()
                return await asked.wait()
        finally:
            self._session.app.invalidate()

    async def _recall(self) -> None:
        """History comes from the journal, so that it leaves no second copy on the disk."""
        host = self._host
        status = await host.owner.status()
        self._is_paused = status.state == "paused"
        models = ", ".join(status.models) or "no model"
        self._print(("bold", host.config.persona.name), (_DIM, f" · {models} · /help"))
        typed = await host.journal.read(
            conversation="terminal:main", types=["perception"], limit=_HISTORY_LINES, newest=True
        )
        typed = [line for line in typed if line.author]
        for line in typed:
            self._history.append_string(line.text)
        spoken = await host.journal.read(types=["speech"], limit=_SHOWN_AT_START, newest=True)
        for event in sorted([*typed, *spoken], key=lambda event: event.seq)[-_SHOWN_AT_START:]:
            self._print((_DIM, f"{'you' if event.author else host.config.persona.name} › {event.text}"))

    def _answer(self, answer: bool) -> None:
        if not self._approvals.waiting:
            self._print((_DIM, "Nothing is waiting for your approval."))
            return
        approval = self._approvals.waiting[0]
        self._print((_DIM, f"  {'Allowed' if answer else 'Refused'}: {approval.question}"))
        self._approvals.answer(approval.id, answer)

    def _on_ctrl_c(self, key: KeyPressEvent) -> None:
        if self._speaking or self._thinking:
            self._thinking = False
            self._host.interrupt()
        elif key.current_buffer.text:
            key.current_buffer.reset()
        else:
            key.app.exit(exception=EOFError)

    def _prompt(self) -> StyleAndTextTuples:
        parts: list[tuple[str, str]] = []
        for label, share in self._progress.values():
            if share < 1:
                bar = ("█" * int(share * _BAR)).ljust(_BAR, "░")
                parts.append((_DIM, f"{label} {bar} {share:.0%}\n"))
        if self._speaking:
            parts += [*self._her(self._speaking.mood, self._speaking.text), ("", "\n")]
        elif self._thinking or (self._unanswered and not self._is_paused):
            parts.append((_DIM, f"{self._host.config.persona.name} is thinking…\n"))
        if self._approvals.waiting:
            approval = self._approvals.waiting[0]
            asker = f", for {', '.join(approval.asked_by)}" if approval.asked_by else ""
            parts.append(
                (
                    _WARNING,
                    f"{self._host.config.persona.name} asks to run {approval.question}{asker}. Type /yes or /no.\n",
                )
            )
        return [*((style, bea.printable(text)) for style, text in parts), ("bold", "you › ")]

    def _her(self, mood: bea.Mood, text: str, note: str = "") -> list[tuple[str, str]]:
        colour = _COLOURS[mood]
        return [(f"bold {colour}", self._host.config.persona.name), (colour, f" ({note or mood}) › "), ("", text)]

    def _print(self, *parts: tuple[str, str]) -> None:
        print_formatted_text(FormattedText([(style, bea.printable(text)) for style, text in parts]))
