"""Watching: a real change becomes an ambient perception."""

import math
from collections.abc import Sequence

import anyio
from PIL.Image import Image

import bea
from bea_sight import frames
from bea_sight.audience import owners_conversation
from bea_sight.changes import WATCH_WIDTH, Change, ChangeDetector
from bea_sight.eyes import Eyes, SecretShownError, Sighting
from bea_sight.familiar import Familiar
from bea_sight.hooks import Source
from bea_sight.settings import SightSettings

SCREEN = "sight:screen"
_RETRY_SECONDS = 3.0
_TEXT_TOKENS = 200
_MARGIN = 0.06  # of the height, around a change, so that its lines are read whole
_NOBODY_TO_TELL = (
    "This source is private, and you have no private conversation yet. Write in private once, "
    "or set skills.sight.public to true."
)


class Watcher:
    """A new scene comes with its picture. Anything less, and a scene that she knows, comes as words.

    Attributes:
        problem: why she cannot watch just now, or "".
    """

    def __init__(self, settings: SightSettings, host: bea.Host, eyes: Eyes, familiar: Familiar) -> None:
        self._settings = settings
        self._host = host
        self._eyes = eyes
        self._familiar = familiar
        self._detector = ChangeDetector()
        self._pending: Change | None = None
        self._noticed_at = -math.inf
        self._private_place = ""
        self.problem: str | None = None

    async def run(self) -> None:
        clock = self._host.clock
        while True:
            began = clock.now()
            try:
                source = await self._eyes.source()
                await self.glance(source)
            except bea.BeaError as error:
                self._report(str(error))
                self._detector = ChangeDetector()
                await clock.poll(_RETRY_SECONDS)
            else:
                self._report("")
                await clock.poll(max(0.05, began + 1 / source.per_second - clock.now()))

    async def glance(self, source: Source) -> None:
        """Compare one frame with those before it, and tell her if something has happened."""
        if not (source.public or self._private_place):
            await self._find_the_owner()
        await self._eyes.reader.load()
        frame = await self._eyes.frame(source, WATCH_WIDTH)
        if change := await anyio.to_thread.run_sync(self._detector.see, frame):
            self._pending = change | self._pending
        if self._pending and self._host.clock.now() >= self._noticed_at + self._settings.min_gap_seconds:
            change, self._pending = self._pending, None
            try:
                await self._notice(source, change)
            except SecretShownError as error:
                self._noticed_at = self._host.clock.now()
                self._host.notify(f"{error} Hide it, or mask that part.", key="secret")

    async def _notice(self, source: Source, change: Change) -> None:
        frame = await self._eyes.frame(source)
        sighting = await self._eyes.read(frame if change.is_scene else _strip_of(frame, change))
        new_lines = await self._familiar.new_among(sighting.lines)
        if change.is_scene:
            await self._tell_scene(source, sighting)
        elif new_lines:
            await self._tell(source, f"New text on the screen: {in_quotes(new_lines)}", salience=0.5)
        for line in new_lines:
            self._familiar.add_text(line)

    async def _tell_scene(self, source: Source, sighting: Sighting) -> None:
        reads = f" It reads: {in_quotes(sighting.lines)}" if sighting.lines else ""
        seconds = self._familiar.seconds_since(sighting.frame)
        if seconds is not None:
            again = f"The screen is back to its scene of {math.ceil(seconds / 60)} min ago."
            await self._tell(source, again + reads, salience=0.3)
            return
        self._familiar.add_scene(sighting.frame)
        picture = await anyio.to_thread.run_sync(frames.encoded, sighting.frame)
        if await self._host.sees_pictures():
            await self._tell(source, f"The screen shows a new scene.{reads}", salience=0.6, images=(picture,))
        else:
            await self._tell(source, f"The screen shows a new scene.{await self._in_words(picture)}{reads}", 0.6)

    async def _in_words(self, picture: bea.Image) -> str:
        """Made here, so that no turn has to wait for them."""
        if not self._host.may_interject:
            return ""
        try:
            return f" It looks like this: {bea.quote(await self._host.describe(picture))}"
        except bea.BeaError as error:
            self._host.notify(f"Only the text on the screen can be read. {error} Set models.vision.", key="vision")
            return ""

    async def _tell(self, source: Source, text: str, salience: float, images: tuple[bea.Image, ...] = ()) -> None:
        if not source.public:
            await self._find_the_owner()
        if self._eyes.are_closed:
            return
        place = SCREEN if source.public else self._private_place
        line = bea.Perception(text, place, kind="event", private=not source.public, salience=salience, images=images)
        await self._host.perceive(line)
        self._noticed_at = self._host.clock.now()

    async def _find_the_owner(self) -> None:
        self._private_place = await owners_conversation(self._host) or self._private_place
        if not self._private_place:
            raise bea.BeaError(_NOBODY_TO_TELL)

    def _report(self, problem: str) -> None:
        if problem != self.problem:
            self.problem = problem
            self._host.status(problem or f"watching {self._settings.source}")


def in_quotes(lines: Sequence[str]) -> str:
    return bea.quote(bea.clip(" / ".join(lines), _TEXT_TOKENS))


def _strip_of(frame: Image, change: Change) -> Image:
    top = max(0.0, change.top - _MARGIN) * frame.height
    bottom = min(1.0, change.bottom + _MARGIN) * frame.height
    return frame.crop((0, round(top), frame.width, round(bottom)))
