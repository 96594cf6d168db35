"""What is on stage. SceneWriter changes it and never waits; whoever draws it looks at its own pace."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import anyio
import attrs

import bea
from bea_obs.settings import Settings
from bea_obs.show.line import Line

State = Literal["idle", "talking", "listening", "thinking", "sleeping"]

_MOOD_LINGERS_SECONDS = 4.0
_GESTURE_SECONDS = 3.0
_BETWEEN_CLAUSES_SECONDS = 0.3


@attrs.frozen
class Gestures:
    """These are the faces and motions that the avatar has, by its own names for them."""

    expressions: tuple[str, ...] = ()
    motions: tuple[str, ...] = ()
    openers: Mapping[str, str] = attrs.Factory(dict)
    """For a mood, the motion that opens such a line."""

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.motions, *self.expressions)


class _Playing(NamedTuple):
    """A gesture shows until that time."""

    name: str = ""
    until: float = 0.0

    def at(self, now: float) -> str:
        return self.name if now < self.until else ""


@attrs.frozen
class Frame:
    """A frame is all that it takes to draw her at one moment."""

    at: float = attrs.field(eq=False)
    mood: bea.Mood
    state: State
    mouth: float
    expression: str
    """One that she has named, which overrides the mood's for a moment."""
    motion: str
    take: int
    """It counts motions, so that the same one twice is played twice."""
    caption: str
    unsaid: str
    """The rest of the caption's page."""
    font_size: int


class Scene:
    """The scene holds her current line, activity and gestures, and makes a frame of them on request."""

    def __init__(self, settings: Settings, clock: bea.Clock) -> None:
        self.gestures = Gestures()
        self.line: Line | None = None
        self.activity: State = "idle"
        """What she does when she is not talking."""
        self._settings = settings
        self._clock = clock
        self._expression = _Playing()
        self._motion = _Playing()
        self._take = 0
        self._resting: set[anyio.CancelScope] = set()

    def perform(self, name: str) -> None:
        until = self._clock.now() + _GESTURE_SECONDS
        if name in self.gestures.motions:
            self._motion = _Playing(name, until)
            self._take += 1
        else:
            self._expression = _Playing(name, until)
        self.changed()

    def changed(self) -> None:
        for scope in self._resting:
            scope.cancel()

    def frame(self) -> Frame:
        # A frame stays up until the next, so it shows the middle of that span.
        now = self._clock.now() + 0.5 / self._settings.lipsync_fps
        line = self.line
        talking = line is not None and line.start <= now < line.end + _BETWEEN_CLAUSES_SECONDS
        page = line.captions.page_at(now) if line and now < line.caption_end else None
        caption, unsaid = page.at(now) if page else ("", "")
        return Frame(
            at=self._clock.now(),
            mood=line.mood if line and now < line.end + _MOOD_LINGERS_SECONDS else "neutral",
            state="talking" if talking else self.activity,
            mouth=line.mouth(now) if line else 0.0,
            expression=self._expression.at(now),
            motion=self._motion.at(now),
            take=self._take,
            caption=caption,
            unsaid=unsaid,
            font_size=page.size if page else self._settings.text_font_size,
        )

    async def after(self, drawn: Frame, *, within: float) -> None:
        """Wait for the next frame: a tick while she is busy; at rest, until a change or for `within` seconds."""
        line = self.line
        tick = 1 / self._settings.lipsync_fps
        settles = max(line.caption_end, line.end + _MOOD_LINGERS_SECONDS) if line else 0.0
        if drawn.at <= max(settles, self._expression.until, self._motion.until):
            await self._clock.poll(min(tick, drawn.at + tick - self._clock.now()))
        elif drawn == self.frame():
            await self._rest(within)

    async def _rest(self, seconds: float) -> None:
        with anyio.CancelScope() as scope:
            self._resting.add(scope)
            try:
                await self._clock.poll(seconds)
            finally:
                self._resting.discard(scope)
