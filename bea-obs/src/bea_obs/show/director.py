"""From her speech and the journal's events to the scene. Nothing private gets past here."""

import contextlib
from typing import TYPE_CHECKING

import anyio

import bea
from bea_obs.settings import Settings
from bea_obs.show.line import Line
from bea_obs.show.picker import Picker
from bea_obs.show.scene import Scene

if TYPE_CHECKING:
    from bea_voice import VoiceService

_GESTURES_WAITING = 8
_GESTURE_STALE_SECONDS = 3.0
_PAUSE_BETWEEN_LINES_SECONDS = 0.3


class Director:
    def __init__(self, settings: Settings, host: bea.Host, scene: Scene) -> None:
        self._settings = settings
        self._host = host
        self._scene = scene
        self._picker = Picker(host)
        self._name_gesture, self._named_gestures = anyio.create_memory_object_stream[tuple[float, str]](
            _GESTURES_WAITING
        )
        self._voice: VoiceService | None = None
        self._rooms_talking: set[str] = set()
        self._thinking = self._dreaming = self._paused = False

    async def run(self) -> None:
        """Play the gestures that she names. Finding one may take a model's time, so no line waits for it."""
        clock = self._host.clock
        with self._name_gesture, self._named_gestures:
            self._paused = (await self._host.owner.status()).state == "paused"
            self._show_activity()
            await self._is_audible()  # the first asking wakes the voice, which takes a moment
            async for at, name in self._named_gestures:
                repertoire = self._scene.repertoire
                found = await self._picker.nearest(name, (*repertoire.motions, *repertoire.expressions))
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
                self._queue_gestures(clause.gestures, line.mime(clause.written, clock.now()))
                self._scene.changed()
                await clock.sleep(line.end - clock.now())
        finally:
            if utterance.cancelled:
                line.cut(clock.now())

    def observe(self, event: bea.Event) -> None:
        public = event.audience == bea.PUBLIC
        match event.type:
            case "voice.clause" if public:
                return self._voice_clause(event)
            case "voice.level" | "voice.end" if public:
                return self._follow_voice(event)
            case "voice.talking" if public:
                self._rooms_talking.discard(event.conversation)
                self._rooms_talking |= {event.conversation} if event.data["anyone"] else set()
            case "thinking" | "idle":
                self._thinking = event.type == "thinking" and (public or event.audience == bea.MIXED)
            case "dream.started" | "dream.ended":
                self._dreaming = event.type == "dream.started"
            case "pause":
                self._paused = event.data["paused"]
            case _:
                return None
        return self._show_activity()

    def _show_activity(self) -> None:
        scene = self._scene
        if self._rooms_talking and not self._paused:
            scene.activity = "listening"
        elif self._thinking:
            scene.activity = "thinking"
        else:
            scene.activity = "sleeping" if self._paused or self._dreaming else "idle"
        scene.changed()

    def _voice_clause(self, event: bea.Event) -> None:
        data, line = event.data, self._scene.line
        if not (line and line.voiced and line.id == data["utterance"]):
            line = self._begin(data["utterance"], bea.mood_named(data["mood"]), data["at"], voiced=True)
        if any(data["levels"]) or not any(map(str.isalnum, event.text)):
            line.voice(event.text, data["at"], data["seconds"], data["words"])
            self._queue_gestures(data["gestures"], data["at"])
        else:  # every speech engine failed on it
            self._queue_gestures(data["gestures"], line.mime(event.text, data["at"]))
        self._scene.changed()

    def _follow_voice(self, event: bea.Event) -> None:
        data, line = event.data, self._scene.line
        if line and line.id == data["utterance"]:
            if event.type == "voice.level":
                line.hear(data["at"], data["level"])
            elif data["cut_off"]:
                line.cut(data["at"])

    def _begin(self, id: str, mood: bea.Mood, at: float, *, voiced: bool) -> Line:
        line = self._scene.line = Line(id, mood, at, self._settings, voiced=voiced)
        if opener := self._scene.repertoire.openers.get(mood):
            self._queue_gestures((opener,), at)
        return line

    def _queue_gestures(self, names: tuple[str, ...], at: float) -> None:
        for name in names:
            with contextlib.suppress(anyio.WouldBlock, anyio.ClosedResourceError):
                self._name_gesture.send_nowait((at, name))

    async def _is_audible(self) -> bool:
        if not (self._voice and self._voice.audible):  # it may have restarted
            self._voice = (await self._host.call("voice_service")).get("voice")
        return bool(self._voice and self._voice.audible)
