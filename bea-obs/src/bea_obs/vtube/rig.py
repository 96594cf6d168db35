"""What the model in VTube Studio has, matched with the settings."""

from collections.abc import Mapping
from typing import Any, Self

import attrs

from bea_obs.settings import Settings, by_mood
from bea_obs.show.matching import faces
from bea_obs.show.scene import Gestures
from bea_obs.vtube.client import Studio

_LIFE = {
    "head_x": ("FaceAngleX",),
    "head_y": ("FaceAngleY",),
    "head_z": ("FaceAngleZ",),
    "gaze_x": ("EyeLeftX", "EyeRightX"),
    "gaze_y": ("EyeLeftY", "EyeRightY"),
    "eye_left": ("EyeOpenLeft",),
    "eye_right": ("EyeOpenRight",),
}
_FILE_ENDING = ".exp3.json"


@attrs.frozen
class Rig:
    """A rig lists the expressions, hotkeys and parameters of the model that is loaded."""

    model: str
    files: Mapping[str, str]
    """Of its expressions, by name."""
    faces: Mapping[str, str]
    """For a mood, an expression's name."""
    active: frozenset[str]
    hotkeys: Mapping[str, str]
    """For a gesture, a hotkey's id."""
    parameters: Mapping[str, tuple[str, ...]]
    """For each thing that she moves, such as `mouth`, the parameters that exist."""
    problems: tuple[str, ...]

    @classmethod
    async def read(cls, studio: Studio, settings: Settings) -> Self:
        state = await studio.ask("ExpressionState")
        keys = await studio.ask("HotkeysInCurrentModel")
        inputs = await studio.ask("InputParameterList")
        resolver = _Resolver(settings, state["modelName"], is_loaded=state["modelLoaded"])
        files = {each["file"].removesuffix(_FILE_ENDING): each["file"] for each in state["expressions"]}
        return cls(
            model=state["modelName"],
            files=files,
            faces=resolver.faces(list(files)),
            active=frozenset(
                each["file"].removesuffix(_FILE_ENDING) for each in state["expressions"] if each["active"]
            ),
            hotkeys=resolver.hotkeys(keys["availableHotkeys"]),
            parameters=resolver.parameters([*inputs["defaultParameters"], *inputs["customParameters"]]),
            problems=tuple(resolver.problems),
        )

    @property
    def gestures(self) -> Gestures:
        openers = by_mood({name: name for name in self.hotkeys})
        return Gestures(tuple(self.files), tuple(self.hotkeys), openers)


class _Resolver:
    """This finds what the settings name among what the model has, and notes what is missing."""

    def __init__(self, settings: Settings, model: str, *, is_loaded: bool) -> None:
        self._settings = settings
        self._model = model
        self._is_loaded = is_loaded
        self.problems: list[str] = []

    def faces(self, expressions: list[str]) -> dict[str, str]:
        known = {name.casefold(): name for name in expressions}
        chosen = by_mood(self._settings.vts_expressions)
        return faces(expressions) | {mood: self._find("vts_expressions", name, known) for mood, name in chosen.items()}

    def hotkeys(self, keys: list[dict[str, Any]]) -> dict[str, str]:
        # Other hotkeys can swap the model or the background: she gets those only from the owner.
        hotkeys = {key["name"]: key["hotkeyID"] for key in keys if key["type"] == "TriggerAnimation" and key["name"]}
        ids = {key[field].casefold(): key["hotkeyID"] for key in reversed(keys) for field in ("name", "hotkeyID")}
        for gesture, given in self._settings.vts_clips.items():
            if id := self._find("vts_clips", given, ids):
                hotkeys[gesture] = id
        return hotkeys

    def parameters(self, inputs: list[dict[str, Any]]) -> dict[str, tuple[str, ...]]:
        known = {each["name"].casefold(): each["name"] for each in inputs}
        parameters = {}
        for role, names in self._wanted_parameters().items():
            found = [self._find(f"The {role} parameter", name, known) for name in names]
            parameters[role] = tuple(name for name in found if name)
        return parameters

    def _wanted_parameters(self) -> dict[str, tuple[str, ...]]:
        settings = self._settings
        wanted: dict[str, tuple[str, ...]] = {
            "mouth": (settings.vts_mouth_param,),
            "smile": (settings.vts_mouth_form_param,),
        }
        if settings.vts_life:
            wanted |= _LIFE
            for role, name in settings.vts_life_params.items():
                if role in _LIFE:
                    wanted[role] = (name,)
                else:
                    self.problems.append(f"vts_life_params has {role}; use {', '.join(_LIFE)}.")
        return wanted

    def _find(self, setting: str, given: str, known: Mapping[str, str]) -> str:
        if not given:
            return ""
        found = known.get(given.strip().casefold().removesuffix(_FILE_ENDING), "")
        if not found and self._is_loaded:
            self.problems.append(f"{setting} names {given}, which {self._model} in VTube Studio does not have.")
        return found
