"""Keeping OBS's picture and text sources like the scene."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
import attrs

import bea
from bea_obs.obs.client import NotFoundError, Obs, connect
from bea_obs.pictures.album import STILLS, Album
from bea_obs.settings import Settings
from bea_obs.show.life import blinking
from bea_obs.show.scene import Frame, Scene

MEDIA = "ffmpeg_source"
_LOOK_SECONDS = 2.0
_OPEN_MOUTH = 0.4


@attrs.define
class _Source:
    name: str
    wants: Callable[["_Source", Frame], dict[str, Any]]
    kind: str = ""
    """Empty while OBS has no such source."""
    has: dict[str, Any] = attrs.Factory(dict)


class Painter:
    """It sends only what differs from the newest frame, so a slow OBS skips frames and never falls behind."""

    def __init__(self, settings: Settings, host: bea.Host, scene: Scene, album: Album) -> None:
        self._settings = settings
        self._host = host
        self._scene = scene
        self._album = album
        self._sources = [_Source(settings.obs_avatar_source, self._picture)] * settings.pictures_in_obs
        self._sources += [_Source(settings.obs_text_source, _caption)] * (settings.caption_backend == "obs")
        self._painted = False

    async def run(self) -> None:
        try:
            await self._host.stay_connected("OBS", self._session)
        finally:
            if self._painted:
                await self._tidy()

    async def _session(self, connected: Callable[[], None]) -> None:
        clock, looked = self._host.clock, -math.inf
        async with connect(self._settings) as obs:
            while True:
                if abs(clock.now() - looked) >= _LOOK_SECONDS:  # also how a dead link or a new source is noticed
                    await self._look(obs)
                    connected()
                    looked, self._painted = clock.now(), True
                await self._paint(obs, frame := self._scene.frame())
                await self._scene.after(frame, within=min(_LOOK_SECONDS, blinking(frame.at)[1]))

    async def _look(self, obs: Obs) -> None:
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

    async def _paint(self, obs: Obs, frame: Frame) -> None:
        for source in self._sources:
            wanted = source.wants(source, frame) if source.kind else {}
            if changes := {key: value for key, value in wanted.items() if source.has.get(key) != value}:
                with suppress(NotFoundError):  # it was just removed, and the next look will say so
                    await obs.ask("SetInputSettings", inputName=source.name, inputSettings=changes)
                source.has |= changes

    async def _tidy(self) -> None:
        """Or half a sentence and an open mouth would stay on stream."""
        with anyio.move_on_after(1.5, shield=True), suppress(bea.BeaError):
            async with connect(self._settings) as obs:
                for source in self._sources:  # a change may have been on its way
                    source.has = {key: value for key, value in source.has.items() if key == "font"}
                at_rest = Scene(self._settings, self._host.clock).frame()
                await self._paint(obs, attrs.evolve(at_rest, at=0))  # a moment at which she does not blink

    def _picture(self, source: _Source, frame: Frame) -> dict[str, Any]:
        mood = frame.expression or frame.mood
        # A video or a GIF moves by itself, and would start over at each change.
        is_still = source.kind != MEDIA and self._album.picture(mood, "talking").suffix.casefold() in STILLS
        if frame.state == "talking" and (frame.mouth >= _OPEN_MOUTH or not is_still):
            pose = "talking"
        elif frame.state == "sleeping" or (is_still and blinking(frame.at)[0]):
            pose = "blink"
        else:
            pose = "thinking" if frame.state == "thinking" else "idle"
        return picture_settings(source.kind, str(self._album.picture(mood, pose)))


def picture_settings(kind: str, path: str) -> dict[str, Any]:
    return {"local_file": path, "is_local_file": True, "looping": True} if kind == MEDIA else {"file": path}


def _caption(source: _Source, frame: Frame) -> dict[str, Any]:
    return {
        "text": frame.caption or " ",  # the FreeType source ignores an empty text
        "font": {**source.has.get("font", {}), "size": frame.font_size},
        "read_from_file" if "gdiplus" in source.kind else "from_file": False,
    }
