"""The routes of the dashboard's page."""

from pathlib import Path
from typing import Any

import anyio

import bea
from bea_sight import frames
from bea_sight.running_sight import RunningSight
from bea_sight.settings import SightSettings
from bea_web import Request, Response, Route

_MAX_FRAME_BYTES = 5_000_000


def routes(settings: SightSettings, host: bea.Host, sight: RunningSight) -> list[Route]:
    eyes = sight.eyes

    async def state(request: Request) -> dict[str, Any]:
        try:
            is_on_air = (await eyes.source_as_offered()).public
        except bea.BeaError:
            is_on_air = False
        is_watching = settings.watch and not eyes.are_closed and sight.watcher.problem == ""
        return {
            "source": settings.source,
            "on_air": is_on_air,
            "public": is_on_air or settings.public,
            "watching": is_watching,
            "stopped": eyes.are_closed,
            "problem": "" if eyes.are_closed else sight.watcher.problem or "",
            "masks": settings.masks,
        }

    async def frame(request: Request) -> Response:
        picture = await anyio.to_thread.run_sync(frames.encoded, await eyes.frame(await eyes.source()))
        return Response(picture.data, picture.media_type)

    async def stop(request: Request) -> dict[str, bool]:
        """It takes effect at once. Saving it restarts the skill, which may cut this answer off."""
        eyes.are_closed = True
        await host.owner.save({f"skills.{host.name}.eyes_closed": True})
        return {"stopped": True}

    async def share(request: Request) -> dict[str, bool]:
        await eyes.shared.receive(request.body)
        return {"wanted": not eyes.are_closed and settings.source_name == "shared"}

    return [
        Route("/sight/page/{file:path}", Path(__file__).with_name("page")),
        Route("/sight/state", state),
        Route("/sight/frame", frame),
        Route("/sight/stop", stop, method="POST"),
        Route("/sight/shared", share, method="POST", max_bytes=_MAX_FRAME_BYTES),
    ]
