"""Making her sources in the current scene. Whatever exists is left as it is."""

from collections.abc import AsyncIterator
from typing import Any

import attrs

import bea
from bea_obs.obs.client import Obs
from bea_obs.obs.updater import MEDIA, picture_settings
from bea_obs.pictures.picture_set import PictureSet
from bea_obs.settings import Settings

BROWSER_SOURCE = "BeaStage"
_LETTER_WIDTH, _LINE_HEIGHT = 0.6, 1.25  # in font sizes, for a usual face
_TOP_LEFT = 5


@attrs.frozen
class _Plan:
    """This describes a source to make, and where to put it."""

    name: str
    kinds: tuple[str, ...]
    """Any will do, the best first. OBS adds a version, as in `text_ft2_source_v2`."""
    settings: dict[str, Any]
    place: dict[str, Any] = attrs.Factory(dict)


async def create_sources(obs: Obs, settings: Settings, pictures: PictureSet, link: str) -> AsyncIterator[str]:
    """Yields what it did for each."""
    scene = (await obs.ask("GetCurrentProgramScene"))["currentProgramSceneName"]
    video = await obs.ask("GetVideoSettings")
    offered = sorted((await obs.ask("GetInputKindList"))["inputKinds"], reverse=True)
    inputs = {each["inputName"] for each in (await obs.ask("GetInputList"))["inputs"]}
    items = {each["sourceName"] for each in (await obs.ask("GetSceneItemList", sceneName=scene))["sceneItems"]}
    for plan in _plans(settings, pictures, link, video["baseWidth"], video["baseHeight"]):
        if plan.name in items:
            yield f"{plan.name} is in {scene} already, and was left as it is."
            continue
        if plan.name in inputs:
            item = await obs.ask("CreateSceneItem", sceneName=scene, sourceName=plan.name)
        elif kind := _best_kind(plan, offered):
            item = await obs.ask(
                "CreateInput", sceneName=scene, inputName=plan.name, inputKind=kind, inputSettings=plan.settings
            )
        else:
            cure = "Install the build from obsproject.com, or choose another avatar or caption."
            raise bea.BeaError(f"This OBS has no {plan.kinds[-1]}, which {plan.name} needs. {cure}")
        if plan.place:
            where = {"sceneName": scene, "sceneItemId": item["sceneItemId"]}
            await obs.ask("SetSceneItemTransform", **where, sceneItemTransform=plan.place)
        yield f"Added {plan.name} to {scene}."


def _best_kind(plan: _Plan, offered: list[str]) -> str | None:
    fitting = (kind for wanted in plan.kinds for kind in offered if kind.startswith(wanted))
    return next(fitting, None)


def _plans(settings: Settings, pictures: PictureSet, link: str, width: int, height: int) -> list[_Plan]:
    """She stands at the bottom right, with her captions to her left."""
    plans = []
    side = min(0.6 * height, 0.4 * width)
    margin = 0.03 * width
    if settings.pictures_in_obs:
        kind = MEDIA if settings.obs_source_type == "media" else "image_source"
        place: dict[str, Any] = {"positionX": width - side, "positionY": height - side, "alignment": _TOP_LEFT}
        place |= {"boundsWidth": side, "boundsHeight": side, "boundsType": "OBS_BOUNDS_SCALE_INNER"}
        picture = picture_settings(kind, str(pictures.picture("neutral", "idle")))
        plans.append(_Plan(settings.obs_avatar_source, (kind,), picture, place))
    if settings.caption_backend == "obs":
        size = settings.text_font_size
        scale = min(1.0, (width - side - 2 * margin) / (settings.text_line_width * size * _LETTER_WIDTH))
        top = max(0.0, height - margin - scale * settings.text_lines * size * _LINE_HEIGHT)
        text = {"text": " ", "outline": True, "outline_color": 0xFF000000, "outline_size": 6}
        place = {"positionX": margin, "positionY": top, "scaleX": scale, "scaleY": scale}
        plans.append(_Plan(settings.obs_text_source, ("text_gdiplus", "text_ft2_source"), text, place))
    if settings.uses_browser:
        left = 0 if settings.caption_backend == "stage" else width - side
        right = width if settings.avatar_in_browser else width - side
        page = {"url": link, "width": round(right - left), "height": round(side)}
        plans.append(_Plan(BROWSER_SOURCE, ("browser_source",), page, {"positionX": left, "positionY": height - side}))
    return plans
