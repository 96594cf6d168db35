"""What the browser source's link opens: its page, her looks, and the scene as it changes. Nothing else."""

import zlib
from collections.abc import AsyncGenerator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import attrs

import bea
from bea_obs.avatar import Avatar, clip_name
from bea_obs.pictures.picture_set import POSES, STILLS, VIDEOS
from bea_obs.settings import Settings
from bea_obs.show.matching import faces
from bea_obs.show.scene import Scene
from bea_obs.vrm.files import Model
from bea_obs.web.link import LIVE
from bea_web import Request, Response, Route

BUNDLE = Path(__file__).parents[1] / "dist"
NOT_FOUND = Response('{"detail": "There is no such file."}', "application/json", 404)
_MAX_WATCHERS = 50
_SHARED_SETTINGS = (
    "shot expression_intensity face_blend_blink mouth_under_emotion light_preset background max_fps "
    "text_line_width text_font_size"
).split()


class SourceRoutes:
    """These routes serve the browser source, to whoever has the link's key."""

    def __init__(self, settings: Settings, scene: Scene, avatar: Avatar) -> None:
        self._settings = settings
        self._scene = scene
        self._avatar = avatar
        self._watchers = 0
        self._outdated = False

    def routes(self) -> list[Route]:
        key = self._settings.link_key
        return [
            Route(f"{LIVE}/stream", self._stream, key=key),
            Route(f"{LIVE}/pictures/{{mood}}/{{pose}}", self._picture, key=key),
            Route(f"{LIVE}/model", self._model, key=key),
            Route(f"{LIVE}/clips/{{name}}", self._clip, key=key),
            Route(f"{LIVE}/{{file:path}}", BUNDLE, key=key),
        ]

    def close(self) -> None:
        """Each page then connects again, and gets the new look."""
        self._outdated = True
        self._scene.changed()

    def _look(self) -> dict[str, Any]:
        """All that the page needs to set itself up. It names no path of this machine."""
        settings = self._settings
        avatar = self._avatar
        model = avatar.model
        loops = {"idle": settings.idle_clip, **settings.state_clips}
        return {
            **{name: getattr(settings, name) for name in _SHARED_SETTINGS},
            "shows_avatar": settings.avatar_in_browser,
            "shows_captions": settings.caption_backend == "stage",
            "pictures": {mood: {pose: self._about(mood, pose) for pose in POSES} for mood in bea.MOODS},
            "model": about_model(model.about, f"model?{_version(model.path.name)}") if model else None,
            "clips": {name: f"clips/{quote(name, safe='')}" for name in avatar.clips},
            "loops": {state: clip_name(name) for state, name in loops.items() if clip_name(name) in avatar.clips},
        }

    def _about(self, mood: str, pose: str) -> dict[str, str]:
        """Poses that share a file share an address, so that it is loaded once."""
        pictures = self._avatar.pictures
        path = pictures.picture(mood, pose)
        mood, pose = next(key for key, file in pictures.files.items() if file == path)
        return {"url": f"pictures/{mood}/{pose}?{_version(str(path))}", "kind": _kind_of(path)}

    async def _stream(self, request: Request) -> AsyncGenerator[object, None]:
        if self._watchers >= _MAX_WATCHERS and not request.owner:
            raise bea.BeaError(f"{_MAX_WATCHERS} browser sources are open already. Close one first.")
        return self._patches()

    async def _patches(self) -> AsyncGenerator[object, None]:
        """The look and a whole frame, and then only what differs. A slow reader gets the newest, not a backlog."""
        self._watchers += 1
        try:
            yield {"look": self._look()}
            sent: dict[str, Any] = {}
            while not self._outdated:
                frame = self._scene.frame()
                fields = attrs.asdict(frame, filter=attrs.filters.exclude("at"))
                if patch := {name: value for name, value in fields.items() if sent.get(name) != value}:
                    sent = fields
                    yield patch
                await self._scene.after(frame, within=60)
        finally:
            self._watchers -= 1

    async def _picture(self, request: Request) -> object:
        return self._avatar.pictures.files.get((request.params["mood"], request.params["pose"]), NOT_FOUND)

    async def _model(self, request: Request) -> object:
        return self._avatar.model.path if self._avatar.model else NOT_FOUND

    async def _clip(self, request: Request) -> object:
        return self._avatar.clips.get(request.params["name"], NOT_FOUND)


def about_model(model: Model, url: str) -> dict[str, Any]:
    return {"url": url, "faces": faces(model.expressions)}


def _kind_of(picture: Path) -> str:
    suffix = picture.suffix.casefold()
    if suffix in STILLS:
        return "still"
    return "video" if suffix in VIDEOS else "animation"


def _version(name: str) -> str:
    """It makes the look differ when the file is another, so that an open page loads it."""
    return f"v={zlib.crc32(name.encode(errors='replace')):x}"
