"""What the stream shows, for the skill `sight`."""

import base64
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import anyio

import bea
from bea_obs.obs.client import NotFoundError, Obs, connect
from bea_obs.settings import Settings

_QUALITY = 90


class Screenshots:
    """It has a connection of its own, so that a screenshot never holds up her face. A lost one is made again."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._connection = AsyncExitStack()
        self._obs: Obs | None = None
        self._one_at_a_time = anyio.Lock()

    async def is_streaming(self) -> bool:
        """Raises BeaError."""
        async with self._connected() as obs:
            return bool((await obs.ask("GetStreamStatus"))["outputActive"])

    async def grab(self, name: str, width: int) -> bytes:
        """The scene that is on air, or a source that is part of it. Raises BeaError."""
        try:
            async with self._connected() as obs:
                return await _screenshot(obs, name, width)
        except NotFoundError:
            raise bea.BeaError(f"OBS has no source or scene {bea.quote(name)}. Check skills.sight.source.") from None

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Obs]:
        async with self._one_at_a_time:  # the watcher, `look` and the dashboard all ask
            try:
                self._obs = self._obs or await self._connection.enter_async_context(connect(self._settings))
                yield self._obs
            except (NotFoundError, _OffAirError):
                raise
            except BaseException:  # also when it is cancelled, or the next request would get this one's answer
                await self.close()
                raise

    async def close(self) -> None:
        self._obs = None
        await self._connection.aclose()


class _OffAirError(bea.BeaError):
    """The audience does not see that source, so she must not tell them of it."""


async def _screenshot(obs: Obs, name: str, width: int) -> bytes:
    if not name:
        name = (await obs.ask("GetCurrentProgramScene"))["currentProgramSceneName"]
    elif not (await obs.ask("GetSourceActive", sourceName=name))["videoActive"]:
        raise _OffAirError(f"{bea.quote(name)} is not on air in OBS. Show it, or change skills.sight.source.")
    shot = await obs.ask(
        "GetSourceScreenshot", sourceName=name, imageFormat="jpg", imageWidth=width, imageCompressionQuality=_QUALITY
    )
    return base64.b64decode(shot["imageData"].partition(",")[2])
