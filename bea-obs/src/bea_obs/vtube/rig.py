"""What the model in VTube Studio has, matched with the settings."""

from collections.abc import Mapping
from typing import Self

import attrs

from bea_obs.settings import Settings, as_mood, by_mood
from bea_obs.show.picker import faces
from bea_obs.show.scene import Repertoire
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
        state, problems = await studio.ask("ExpressionState"), []
        keys = (await studio.ask("HotkeysInCurrentModel"))["availableHotkeys"]
        inputs = await studio.ask("InputParameterList")

        def find(setting: str, given: str, known: Mapping[str, str]) -> str:
            found = known.get(given.strip().casefold().removesuffix(_FILE_ENDING), "")
            if not found and state["modelLoaded"]:
                problems.append(f"{setting} names {given}, which {state['modelName']} in VTube Studio does not have.")
            return found

        files = {each["file"].removesuffix(_FILE_ENDING): each["file"] for each in state["expressions"]}
        names = {name.casefold(): name for name in files}
        chosen = {
            mood: find("vts_expressions", name, names) for mood, name in by_mood(settings.vts_expressions).items()
        }

        # Other hotkeys can swap the model or the background: she gets those only from the owner.
        hotkeys = {key["name"]: key["hotkeyID"] for key in keys if key["type"] == "TriggerAnimation" and key["name"]}
        ids = {key[field].casefold(): key["hotkeyID"] for key in reversed(keys) for field in ("name", "hotkeyID")}
        hotkeys |= {name: id for name, key in settings.vts_clips.items() if key and (id := find("vts_clips", key, ids))}

        roles: dict[str, tuple[str, ...]] = {"mouth": (settings.vts_mouth_param,)}
        roles["smile"] = (settings.vts_mouth_form_param,)
        if settings.vts_life:
            given = settings.vts_life_params
            roles |= {role: (given[role],) if role in given else usual for role, usual in _LIFE.items()}
            problems += [f"vts_life_params has {role}; use {', '.join(_LIFE)}." for role in given if role not in _LIFE]
        known = {p["name"].casefold(): p["name"] for p in (*inputs["defaultParameters"], *inputs["customParameters"])}
        parameters = {
            role: tuple(found for name in wanted if name and (found := find(f"The {role} parameter", name, known)))
            for role, wanted in roles.items()
        }
        active = frozenset(each["file"].removesuffix(_FILE_ENDING) for each in state["expressions"] if each["active"])
        return cls(state["modelName"], files, faces(list(files)) | chosen, active, hotkeys, parameters, tuple(problems))

    @property
    def repertoire(self) -> Repertoire:
        openers: dict[str, str] = {mood: name for name in self.hotkeys if (mood := as_mood(name))}
        return Repertoire(tuple(self.files), tuple(self.hotkeys), openers)
