"""Work that she hands to an agent, each piece in a folder of its own."""

from collections.abc import Sequence
from typing import Any

import anyio
from anyio.abc import TaskGroup

import bea
from bea_agents.backends.programs import PROGRAMS
from bea_agents.channel import Channel, gist
from bea_agents.permission import owner_permits
from bea_agents.records import Job, Line, Records
from bea_agents.runner import Runner
from bea_agents.settings import AgentsSettings

_KEPT_JOBS = 200
_KEPT_TOKENS = 8000
_REPORT_TOKENS = 500
_CHECK_TOKENS = 1500
_MAX_LISTED = 50


class _RunningJob:
    """Listens to a job's agent. Permission is the owner's to give, and a question goes to where the job began."""

    def __init__(self, host: bea.Host, settings: AgentsSettings, job: Job) -> None:
        self._host = host
        self._job = job
        self._channel = Channel(host, settings, job.conversation, job.name)
        self.scope = anyio.CancelScope()
        self.latest_step = ""

    def step(self, text: str) -> None:
        self.latest_step = bea.clip(self._host.redact(text), 60)

    async def permit(self, request: str) -> bool:
        return await owner_permits(self._host, f"The job {bea.quote(self._job.name)}", request, self._job.conversation)

    async def choose(self, question: str, choices: Sequence[str]) -> str | None:
        return await self._channel.choose(f"{self._job.name}: {question}", choices)


class Jobs:
    """Her tools for jobs, and the jobs that are running."""

    def __init__(self, host: bea.Host, settings: AgentsSettings, runner: Runner, tasks: TaskGroup) -> None:
        self._host = host
        self._settings = settings
        self._runner = runner
        self._tasks = tasks
        self._jobs = Records(host, Job)
        self._running: dict[str, _RunningJob] = {}
        self._starting = anyio.Lock()
        self._ended = bea.Signal()

    def tools(self) -> list[bea.Tool]:
        return [
            bea.tool(self.start_job, trust=bea.Trust.OWNER, approval=True),
            bea.tool(self.check_job, trust=bea.Trust.TRUSTED, private=True),
            bea.tool(self.list_jobs, trust=bea.Trust.TRUSTED, private=True),
            bea.tool(self.cancel_job, trust=bea.Trust.OWNER, private=True),
        ]

    async def start_job(self, turn: bea.Turn, task: str, name: str = "") -> str:
        """Hand a task to a coding agent, which works in a new, empty folder. You hear when it ends.

        Args:
            task: all that the agent needs to know. It cannot see this conversation.
            name: a word or two to call the job by.
        """
        if not task.strip():
            raise bea.ToolError("Say what the task is.")
        job = Job(
            name=" ".join((name or task).split())[:40],
            task=self._host.redact(task),
            backend=self._settings.backend,
            conversation=turn.conversation,
            audience=turn.audience,
            trust=int(turn.trust),
            askers=sorted({cause.author.key for cause in turn.causes if cause.author}),
            started_at=self._host.clock.now(),
        )
        try:
            self._host.check_budget()
            if job.backend in PROGRAMS:
                PROGRAMS[job.backend].locate(self._settings)
        except bea.BeaError as error:
            raise bea.ToolError(str(error)) from None
        async with self._starting:
            if len(self._running) >= self._settings.max_jobs:
                raise bea.ToolError(f"{len(self._running)} jobs are running already. Wait for one, or cancel one.")
            with anyio.CancelScope(shield=True):  # a job that is on record must run
                await self._jobs.add(job)
            self._running[job.id] = _RunningJob(self._host, self._settings, job)
            self._tasks.start_soon(self._work, job)
        self._changed()
        return f"Started as job {job.id}."

    async def check_job(self, turn: bea.Turn, job: str) -> str:
        """See how a job stands, and its result.

        Args:
            job: its id or name.
        """
        return self._in_full(await self._find(turn, job), _CHECK_TOKENS)

    async def list_jobs(self, turn: bea.Turn, limit: int = 10) -> str:
        """List the latest jobs."""
        jobs = await self._readable(turn)
        count = max(1, min(limit, _MAX_LISTED))
        return "\n".join(map(self._in_brief, jobs[:count])) or "There are no jobs."

    async def cancel_job(self, turn: bea.Turn, job: str) -> str:
        """Stop a running job. Its files stay.

        Args:
            job: its id or name.
        """
        found = await self._find(turn, job)
        return "Cancelled." if await self.cancel(found.id) else "It has ended already."

    async def cancel(self, id: str) -> bool:
        if running := self._running.get(id):
            await self._end(id, status="cancelled", is_reported=True)
            running.scope.cancel()
        return running is not None

    async def end_forgotten(self) -> None:
        """Without its record, nobody could see or cancel it."""
        for id, running in list(self._running.items()):
            if not await self._jobs.where(id=id):
                running.scope.cancel()

    async def recover(self) -> None:
        """A job that a restart cut off is never run again."""
        for job in await self._jobs.where(status="running"):
            await self._end(job.id, status="interrupted", result="Bea stopped while it ran.")

    async def report_endings(self) -> None:
        while True:
            ended = self._ended.next()
            for job in await self._jobs.where(is_reported=False):
                if job.status != "running":
                    await self._report(job)
            reported = await self._jobs.where(is_reported=True)
            for old in reported[:-_KEPT_JOBS]:
                await self._jobs.remove(old)
            await ended.wait()

    def latest_step(self, job: Job) -> str:
        return self._running[job.id].latest_step if job.id in self._running else ""

    async def _work(self, job: Job) -> None:
        running = self._running[job.id]
        line = Line(id=job.id, name=job.name, creator="", backend=job.backend)
        try:
            with running.scope:
                answer = await self._runner.run(line, job.task, "", running, is_job=True)
                await self._end(job.id, status="completed", result=bea.clip(answer.text, _KEPT_TOKENS), usd=answer.usd)
        except bea.BeaError as error:
            await self._end(job.id, status="failed", result=self._host.redact(str(error)))
        finally:
            del self._running[job.id]

    async def _end(self, id: str, **outcome: Any) -> None:
        await self._jobs.change(id, {"status": "running"}, ended_at=self._host.clock.now(), **outcome)
        self._ended.ring()
        self._changed()

    def _changed(self) -> None:
        self._host.publish(bea.Event("agents.changed"))

    async def _report(self, job: Job) -> None:
        report = bea.Perception(
            self._in_full(job, _REPORT_TOKENS),
            job.conversation,
            id=f"job-{job.id}",
            kind="action",
            addressed=True,
            audience=job.audience,
            trust=bea.Trust(job.trust),
        )
        await self._host.perceive(report)
        await self._jobs.change(job.id, is_reported=True)
        for line in await Records(self._host, Line).where(is_open=True, notify=True):
            if line.conversation.startswith("discord:") and line.conversation != job.conversation:
                news = f"The job {job.name} is {job.status}. {gist(job.result)}"
                channel = Channel(self._host, self._settings, line.conversation, line.name)
                await channel.tell(news if job.audience == bea.PUBLIC else f"A private job is {job.status}.")

    async def _readable(self, turn: bea.Turn) -> list[Job]:
        return [job for job in reversed(await self._jobs.where()) if turn.may_read(job.audience)]

    async def _find(self, turn: bea.Turn, wanted: str) -> Job:
        for job in await self._readable(turn):
            if wanted.strip().casefold() in (job.id, job.name.casefold()):
                return job
        raise bea.ToolError("There is no such job. list_jobs shows them.")

    def _in_brief(self, job: Job) -> str:
        took = bea.how_long((job.ended_at or self._host.clock.now()) - job.started_at)
        cost = f", ${job.usd:.2f}" if job.usd else ""
        return f"Job {job.id} {bea.quote(job.name)}: {job.status}, {took}{cost}"

    def _in_full(self, job: Job, tokens: int) -> str:
        words = bea.quote(bea.clip(job.result or self.latest_step(job), tokens))
        folder = f" Its folder is agents/jobs/{job.id} in your home." if job.backend in PROGRAMS else ""
        return f"{self._in_brief(job)}.{folder} The agent's last words: {words}"
