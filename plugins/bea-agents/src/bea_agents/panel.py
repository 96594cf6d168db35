"""The dashboard's page of lines and jobs."""

from pathlib import Path
from typing import Any

import bea
from bea_agents.jobs import Jobs
from bea_agents.line_commands import state_of
from bea_agents.records import Job, Line, Records
from bea_web import Request, Route


def routes(host: bea.Host, jobs: Jobs) -> list[Route]:
    async def overview(request: Request) -> dict[str, Any]:
        lines = sorted(await Records(host, Line).where(), key=lambda line: -line.used_at)
        return {
            "lines": [
                {"name": line.name, "backend": line.backend, "conversation": line.conversation, "state": state_of(line)}
                for line in lines
            ],
            "jobs": [
                {"id": job.id, "name": job.name, "status": job.status, "usd": job.usd}
                | {"words": bea.clip(job.result or jobs.latest_step(job), 100)}
                for job in reversed(await Records(host, Job).where())
            ],
        }

    async def cancel(request: Request) -> dict[str, bool]:
        return {"cancelled": await jobs.cancel(request.params["id"])}

    return [
        Route("/agents/overview", overview),
        Route("/agents/jobs/{id}/cancel", cancel, method="POST"),
        Route("/agents/panel.js", Path(__file__).with_name("panel.js")),
    ]
