"""Carrying what people say on each open line to its agent, and the answers back."""

import anyio
import attrs
from anyio.abc import TaskGroup, TaskStatus

import bea
from bea_agents.records import Line, Shelf
from bea_agents.room import Room
from bea_agents.runner import Runner
from bea_agents.settings import AgentsSettings

TERMINAL = "agents:terminal"
"""The conversation of `bea agents`, which runs its turns itself."""
_MAX_WAITING = 20
_POLL_SECONDS = 5.0


@attrs.define
class _Connection:
    scope: anyio.CancelScope = attrs.Factory(anyio.CancelScope)
    ended: anyio.Event = attrs.Factory(anyio.Event)
    arrived: bea.Signal = attrs.Factory(bea.Signal)
    waiting: list[tuple[str, str]] = attrs.Factory(list)
    """Who said what."""
    turn: anyio.CancelScope | None = None


def _next_prompt(waiting: list[tuple[str, str]]) -> tuple[str, str]:
    """One person's messages in a row make one prompt."""
    asker, texts = waiting[0][0], []
    while waiting and waiting[0][0] == asker:
        texts.append(waiting.pop(0)[1])
    return asker, "\n".join(texts)


class Switchboard:
    def __init__(self, host: bea.Host, settings: AgentsSettings, runner: Runner, tasks: TaskGroup) -> None:
        self._host = host
        self._settings = settings
        self._runner = runner
        self._tasks = tasks
        self._lines = Shelf(host, Line)
        self._connections: dict[tuple[str, str], _Connection] = {}
        self._syncing = anyio.Lock()

    async def start(self) -> None:
        for line in await self._lines.where(is_busy=True):
            self._host.post(line.conversation, f"A restart cut {line.name} off. Send your last message again.")
            await self._lines.change(line.id, is_busy=False)
        await self.sync()
        self._tasks.start_soon(self._follow_other_processes)

    async def sync(self) -> None:
        """Connect the lines that are open, and only those."""
        async with self._syncing:
            lines = await self._lines.where(is_open=True)
            wanted = {(line.id, line.conversation) for line in lines if line.conversation != TERMINAL}
            ended = {key for key, connection in self._connections.items() if connection.ended.is_set()}
            for key in self._connections.keys() - (wanted - ended):
                connection = self._connections.pop(key)
                connection.scope.cancel()
                await connection.ended.wait()
            for key in wanted - self._connections.keys():
                connection = _Connection()
                try:
                    await self._tasks.start(self._serve, *key, connection)
                    self._connections[key] = connection
                except bea.BeaError as error:
                    await self._lines.change(key[0], is_open=False)
                    self._host.post(key[1], f"The line is closed. {error}")

    def cancel(self, line: Line) -> bool:
        """False if it was doing nothing."""
        connection = self._connections.get((line.id, line.conversation))
        if not (connection and connection.turn):
            return False
        connection.waiting.clear()
        connection.turn.cancel()
        return True

    async def _follow_other_processes(self) -> None:
        while True:
            await self._host.clock.poll(_POLL_SECONDS)
            await self.sync()

    async def _serve(self, id: str, conversation: str, connection: _Connection, task_status: TaskStatus[None]) -> None:
        async def take(said: bea.Perception) -> bool:
            if not (said.author and said.text.strip() and self._settings.allows(said.author)):
                return False
            if len(connection.waiting) < _MAX_WAITING:
                connection.waiting.append((said.author.key, said.text))
                connection.arrived.ring()
            else:
                self._host.post(conversation, f"{_MAX_WAITING} messages are waiting already. Send that one later.")
            return True

        try:
            with connection.scope, self._host.divert(conversation, take):
                task_status.started()
                while True:
                    while not connection.waiting:
                        await connection.arrived.wait()
                    asker, prompt = _next_prompt(connection.waiting)
                    with anyio.CancelScope() as connection.turn:
                        if not (lines := await self._lines.where(id=id, conversation=conversation)):
                            return  # another process has moved or forgotten it
                        await self._answer(lines[0], prompt, asker)
                    connection.turn = None
                    await self._mark(id, is_busy=False)
            await self._mark(id, is_busy=False)  # hung up; a shutdown leaves the mark for the next start
        finally:
            connection.ended.set()

    async def _answer(self, line: Line, prompt: str, asker: str) -> None:
        await self._mark(line.id, is_busy=True)
        room = Room(self._host, self._settings, line.conversation)
        async with room.showing_progress(line.streaming or self._settings.streaming):
            try:
                answer = await self._runner.run(line, prompt, asker, room)
                text = answer.text or "It has finished, and said nothing."
            except bea.BeaError as error:
                text = f"{line.backend}: {error}"
        await room.tell(text)

    async def _mark(self, id: str, *, is_busy: bool) -> None:
        await self._lines.change(id, is_busy=is_busy, used_at=self._host.clock.now())
