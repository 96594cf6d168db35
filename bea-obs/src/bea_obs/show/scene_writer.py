"""From her speech and the journal's events to the scene. Nothing private gets past here."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

import anyio

import bea
from bea_obs.settings import Settings
from bea_obs.show.line import Line
from bea_obs.show.matching import NameMatcher
from bea_obs.show.scene import Scene
from bea_obs.show.voice import Voice, VoicedClause, VoiceProgress, is_anyone_talking

_GESTURES_WAITING = 8
_GESTURE_STALE_SECONDS = 3.0
_PAUSE_BETWEEN_LINES_SECONDS = 0.3


class _NamedGesture(NamedTuple):
    """She named a gesture in her own word, to be played at that time."""

    at: float
    name: str


class SceneWriter:
    """This changes the scene as she speaks, thinks, listens and sleeps."""

    def __init__(self, settings: Settings, host: bea.Host, scene: Scene) -> None:
        self._settings = settings
        self._host = host
        self._scene = scene
        self._matcher = NameMatcher(host)
        self._name_gesture, self._named_gestures = anyio.create_memory_object_stream[_NamedGesture](_GESTURES_WAITING)
        self._voice: Voice | None = None
        self._rooms_talking: set[str] = set()
        self._thinking = False
        self._dreaming = False
        self._paused = False

    async def run(self) -> None:
        """Play the gestures that she names. Finding one may take a model's time, so no line waits for it."""
        clock = self._host.clock
        with self._name_gesture, self._named_gestures:
            self._paused = (await self._host.owner.status()).state == "paused"
            self._show_activity()
            await self._is_audible()  # the first request starts the voice, which takes a moment
            async for at, name in self._named_gestures:
                found = await self._matcher.nearest(name, self._scene.gestures.names)
                await clock.sleep(at - clock.now())
                if found and clock.now() - at < _GESTURE_STALE_SECONDS:
                    self._scene.perform(found)

    async def speak(self, utterance: bea.Utterance) -> None:
        """Mime a line that no voice will play."""
        await anyio.lowlevel.checkpoint()  # the voice goes first
        if await self._is_audible() or (self._scene.line and self._scene.line.id == utterance.id):
            return
        clock = self._host.clock
        if before := self._scene.line:
            last_page = before.captions.pages[-1].start if before.captions.pages else before.start
            seen = max(before.end + _PAUSE_BETWEEN_LINES_SECONDS, last_page + self._settings.text_min_duration)
            await clock.sleep(min(seen, before.caption_end) - clock.now())
        line = self._begin(utterance.id, utterance.mood, clock.now(), voiced=False)
        try:
            async for clause in utterance:
                if self._scene.line is not line:  # a voice that was still loading has taken over
                    return
                line.mood = clause.mood
                begins = line.mime(clause.written, clock.now())
                self._queue_gestures(clause.gestures, begins)
                self._scene.changed()
                await clock.sleep(line.end - clock.now())
        finally:
            if utterance.cancelled:
                line.cut(clock.now())

    def observe(self, event: bea.Event) -> None:
        public = event.audience == bea.PUBLIC
        match event.type:
            case "voice.clause" if public:
                self._show_clause(VoicedClause.read(event))
            case "voice.level" | "voice.end" if public:
                self._follow_voice(VoiceProgress.read(event))
            case "voice.talking" if public:
                if is_anyone_talking(event):
                    self._rooms_talking.add(event.conversation)
                else:
                    self._rooms_talking.discard(event.conversation)
                self._show_activity()
            case "thinking" | "idle":
                self._thinking = event.type == "thinking" and (public or event.audience == bea.MIXED)
                self._show_activity()
            case "dream.started" | "dream.ended":
                self._dreaming = event.type == "dream.started"
                self._show_activity()
            case "pause":
                self._paused = event.paused
                self._show_activity()

    def _show_activity(self) -> None:
        scene = self._scene
        if self._rooms_talking and not self._paused:
            scene.activity = "listening"
        elif self._thinking:
            scene.activity = "thinking"
        else:
            scene.activity = "sleeping" if self._paused or self._dreaming else "idle"
        scene.changed()

    def _show_clause(self, clause: VoicedClause) -> None:
        line = self._scene.line
        if not (line and line.voiced and line.id == clause.utterance):
            line = self._begin(clause.utterance, clause.mood, clause.at, voiced=True)
        line.mood = clause.mood
        if clause.has_sound or not any(map(str.isalnum, clause.text)):
            line.voice(clause.text, clause.at, clause.seconds, clause.words)
            begins = clause.at
        else:  # every speech engine failed on it
            begins = line.mime(clause.text, clause.at)
        self._queue_gestures(clause.gestures, begins)
        self._scene.changed()

    def _follow_voice(self, progress: VoiceProgress) -> None:
        line = self._scene.line
        if line and line.id == progress.utterance:
            if progress.level is not None:
                line.hear(progress.at, progress.level)
            elif progress.cut_off:
                line.cut(progress.at)

    def _begin(self, id: str, mood: bea.Mood, at: float, *, voiced: bool) -> Line:
        line = self._scene.line = Line(id, mood, at, self._settings, voiced=voiced)
        if opener := self._scene.gestures.openers.get(mood):
            self._queue_gestures((opener,), at)
        return line

    def _queue_gestures(self, names: Sequence[str], at: float) -> None:
        for name in names:
            with contextlib.suppress(anyio.WouldBlock, anyio.ClosedResourceError):
                self._name_gesture.send_nowait(_NamedGesture(at, name))

    async def _is_audible(self) -> bool:
        if not (self._voice and self._voice.audible):  # it may have restarted
            self._voice = await self._host.find(Voice)
        return bool(self._voice and self._voice.audible)
