"""Keeping OBS's picture and text sources like the scene."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
import attrs

import bea
from bea_obs.obs.client import NotFoundError, Obs, connect
from bea_obs.pictures.picture_set import STILLS, PictureSet
from bea_obs.settings import Settings
from bea_obs.show.idle_motion import blink_at
from bea_obs.show.scene import Frame, Scene

MEDIA = "ffmpeg_source"
_READ_SECONDS = 2.0
_OPEN_MOUTH = 0.4


@attrs.define
class _Source:
    """This is a source in OBS. `has` is its settings as last seen, and `wants` gives those that a frame calls for."""

    name: str
    wants: Callable[["_Source", Frame], dict[str, Any]]
    kind: str = ""
    """Empty while OBS has no such source."""
    has: dict[str, Any] = attrs.Factory(dict)


class ObsUpdater:
    """This sends OBS only what differs from the newest frame, so a slow OBS skips frames and never falls behind."""

    def __init__(self, settings: Settings, host: bea.Host, scene: Scene, pictures: PictureSet) -> None:
        self._settings = settings
        self._host = host
        self._scene = scene
        self._pictures = pictures
        self._sources: list[_Source] = []
        if settings.pictures_in_obs:
            self._sources.append(_Source(settings.obs_avatar_source, self._picture))
        if settings.caption_backend == "obs":
            self._sources.append(_Source(settings.obs_text_source, _caption))
        self._was_connected = False

    async def run(self) -> None:
        try:
            await self._host.stay_connected("OBS", self._session)
        finally:
            if self._was_connected:
                await self._leave_at_rest()

    async def _session(self, connected: Callable[[], None]) -> None:
        clock = self._host.clock
        last_read = -math.inf
        async with connect(self._settings) as obs:
            while True:
                if abs(clock.now() - last_read) >= _READ_SECONDS:  # also how a dead link or a new source is noticed
                    await self._read_sources(obs)
                    connected()
                    last_read = clock.now()
                    self._was_connected = True
                frame = self._scene.frame()
                await self._send_changes(obs, frame)
                await self._scene.after(frame, within=min(_READ_SECONDS, blink_at(frame.at).seconds_to_change))

    async def _read_sources(self, obs: Obs) -> None:
        for source in self._sources:
            try:
                found = await obs.ask("GetInputSettings", inputName=source.name)
                source.kind, source.has = found["inputKind"], found["inputSettings"]
                if "text" in source.kind and "font" not in source.has:
                    defaults = await obs.ask("GetInputDefaultSettings", inputKind=source.kind)
                    source.has["font"] = defaults["defaultInputSettings"].get("font", {})
            except NotFoundError:
                source.kind = ""
                self._host.notify(f"OBS has no source named {source.name}. Run `bea obs setup` to make it.")

    async def _send_changes(self, obs: Obs, frame: Frame) -> None:
        for source in self._sources:
            wanted = source.wants(source, frame) if source.kind else {}
            if changes := {key: value for key, value in wanted.items() if source.has.get(key) != value}:
                with suppress(NotFoundError):  # it was just removed, and the next reading will say so
                    await obs.ask("SetInputSettings", inputName=source.name, inputSettings=changes)
                source.has |= changes

    async def _leave_at_rest(self) -> None:
        """Clear the caption and close her mouth, or half a sentence would stay on stream."""
        with anyio.move_on_after(1.5, shield=True), suppress(bea.BeaError):
            async with connect(self._settings) as obs:
                for source in self._sources:  # a change may have been on its way
                    source.has = {key: value for key, value in source.has.items() if key == "font"}
                at_rest = Scene(self._settings, self._host.clock).frame()
                await self._send_changes(obs, attrs.evolve(at_rest, at=0))  # a moment at which she does not blink

    def _picture(self, source: _Source, frame: Frame) -> dict[str, Any]:
        mood = frame.expression or frame.mood
        # A video or a GIF moves by itself, and would start over at each change.
        is_still = source.kind != MEDIA and self._pictures.picture(mood, "talking").suffix.casefold() in STILLS
        if frame.state == "talking" and (frame.mouth >= _OPEN_MOUTH or not is_still):
            pose = "talking"
        elif frame.state == "sleeping" or (is_still and blink_at(frame.at).shut):
            pose = "blink"
        else:
            pose = "thinking" if frame.state == "thinking" else "idle"
        return picture_settings(source.kind, str(self._pictures.picture(mood, pose)))


def picture_settings(kind: str, path: str) -> dict[str, Any]:
    return {"local_file": path, "is_local_file": True, "looping": True} if kind == MEDIA else {"file": path}


def _caption(source: _Source, frame: Frame) -> dict[str, Any]:
    from_file = "read_from_file" if "gdiplus" in source.kind else "from_file"
    return {
        "text": frame.caption or " ",  # the FreeType source ignores an empty text
        "font": {**source.has.get("font", {}), "size": frame.font_size},
        from_file: False,
    }
