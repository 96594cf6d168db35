"""Getting the present frame from whichever source is set, as she may see it."""

from collections.abc import Awaitable
from typing import TypeVar

import anyio
import attrs
from PIL.Image import Image

import bea
from bea_sight import frames
from bea_sight.hooks import Source
from bea_sight.reading import Reader
from bea_sight.settings import SightSettings
from bea_sight.sources.camera import Camera
from bea_sight.sources.monitor import Monitor
from bea_sight.sources.shared import SharedWindow

T = TypeVar("T")
_GRAB_SECONDS = 10.0
_SKILLS_OF_SOURCES = {"obs": "stage", "minecraft": "minecraft"}


class SecretShownError(bea.BeaError):
    """A configured secret can be read in the frame."""

    def __init__(self) -> None:
        super().__init__("One of the secrets in the settings can be read on the screen, so it goes to no model.")


@attrs.frozen
class Sighting:
    """A frame that has been checked for secrets, and its lines of text."""

    frame: Image
    lines: list[str]


class Eyes:
    """Every frame passes here, so none escapes the masks. Its methods raise BeaError with the cause and the cure."""

    def __init__(self, settings: SightSettings, host: bea.Host) -> None:
        self._settings = settings
        self._host = host
        self._monitor = Monitor(settings.region)
        self._camera = Camera()
        self.shared = SharedWindow(host.clock)
        self.reader = Reader()
        self.are_closed = settings.eyes_closed
        self._own_sources = [
            Source("monitor", self._monitor.grab),
            Source("camera", self._camera.grab),
            Source("shared", self.shared.grab, per_second=2),
        ]

    def close(self) -> None:
        self._monitor.close()
        self._camera.close()

    async def source(self) -> Source:
        offered = await self.source_as_offered()
        return attrs.evolve(offered, public=offered.public or self._settings.public)

    async def source_as_offered(self) -> Source:
        name = self._settings.source_name
        offered = (await self._host.call("sight_sources")).values()
        sources = [*self._own_sources, *(source for given in offered for source in given)]
        for source in sources:
            if source.name == name:
                is_on_air = source.is_on_air is not None and await _asked(source, source.is_on_air())
                return attrs.evolve(source, public=source.public or is_on_air)
        others = f"set skills.sight.source to one of: {', '.join(source.name for source in sources)}"
        if name in _SKILLS_OF_SOURCES:
            raise bea.BeaError(f"Run `bea plugins enable {_SKILLS_OF_SOURCES[name]}`, or {others}.")
        raise bea.BeaError(f"There is no source {bea.quote(name)}: {others}.")

    async def frame(self, source: Source, width: int = frames.FULL_WIDTH) -> Image:
        """Not checked for secrets, so only for comparing and for the owner."""
        self._check_open()
        given = await _asked(source, source.grab(self._settings.source_choice, width))
        return await anyio.to_thread.run_sync(frames.as_seen, given, width, self._settings.masks)

    async def read(self, frame: Image) -> Sighting:
        lines = await self.reader.lines_in(frame)
        self._check_open()  # they may have been closed meanwhile
        if await anyio.to_thread.run_sync(self._host.shows_secret, " ".join(lines)):
            raise SecretShownError
        return Sighting(frame, lines)

    def _check_open(self) -> None:
        if self.are_closed:
            raise bea.BeaError("Sight is stopped. Start it again on the dashboard's page Sight.")


async def _asked(source: Source, question: Awaitable[T]) -> T:
    try:
        with anyio.fail_after(_GRAB_SECONDS):
            return await question
    except TimeoutError:
        raise bea.BeaError(f"The source {source.name} gave no answer in {_GRAB_SECONDS:g} s.") from None
    except bea.BeaError:
        raise
    except Exception as error:  # it is another skill's code, and no reason to restart this one
        raise bea.BeaError(f"The source {source.name} failed: {error!r}") from None
