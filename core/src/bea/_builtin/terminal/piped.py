"""The terminal when its input or output is a pipe: a line in, her answer out."""

import contextlib
from collections.abc import Awaitable, Callable

import bea
from bea._builtin.pipes import Output, read_lines

Take = Callable[[str], Awaitable[bea.Event | None]]


class Piped:
    """Answers one line before it reads the next, so that a script gets the answers in order."""

    def __init__(self, host: bea.Host) -> None:
        self._host = host
        self._output = Output()

    async def converse(self, take: Take) -> None:
        async for lines in read_lines():
            for line in lines:
                text = line.decode("utf-8-sig", errors="replace").strip()
                event = await take(text) if text else None
                if event:
                    with contextlib.suppress(bea.BeaError):  # the line stays owed, and `finish` says why
                        await self._host.reply_to(event)
        await self._host.finish()

    async def show_speech(self, utterance: bea.Utterance) -> None:
        await self._output.write(f"{self._host.config.persona.name} ({utterance.mood}): ")
        async for clause in utterance:
            await self._output.write(bea.printable(clause.written))
        await self._output.write("\n")

    async def show_message(self, message: bea.Message) -> None:
        await self.show_note(message.text if message.notice else f"{self._host.config.persona.name}: {message.text}")

    async def show_note(self, text: str) -> None:
        await self._output.write(bea.printable(text) + "\n")

    def notice(self, event: bea.Event) -> None:
        """The log already has what matters."""

    async def approve(self, approval: bea.Approval) -> None:
        """A pipe is not the owner's hand."""
