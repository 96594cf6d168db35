"""Reading what a VRM or VRMA file says of itself, and refusing one that the browser source could not show."""

import json
import struct
from pathlib import Path
from typing import Any

import attrs

import bea

MAX_BYTES = 200_000_000
_MAX_JSON_BYTES = 20_000_000
_HEADER = struct.Struct("<4sIII4s")
_NEED_DECODERS = {"KHR_draco_mesh_compression", "KHR_texture_basisu", "EXT_meshopt_compression"}
_PRESETS_OF_VRM0 = {"joy": "happy", "sorrow": "sad", "fun": "relaxed", "angry": "angry"}
_NOT_EMOTIONS = set("aa ih ou ee oh blink blinkLeft blinkRight lookUp lookDown lookLeft lookRight neutral".split())
# What the owner should know before streaming with it, and its key in VRM 1.0 and 0.x. The misspellings are 0.x's.
_TERMS = {
    "Licence": ("licenseUrl", "licenseName"),
    "Further terms": ("otherLicenseUrl", "otherPermissionUrl"),
    "Who may perform as it": ("avatarPermission", "allowedUserName"),
    "Commercial use": ("commercialUsage", "commercialUssageName"),
    "Credit": ("creditNotation",),
    "Violent content": ("allowExcessivelyViolentUsage", "violentUssageName"),
    "Sexual content": ("allowExcessivelySexualUsage", "sexualUssageName"),
}
_STRICTEST_OF_VRM1 = {
    "avatarPermission": "onlyAuthor",
    "commercialUsage": "personalNonProfit",
    "creditNotation": "required",
    "allowExcessivelyViolentUsage": False,
    "allowExcessivelySexualUsage": False,
}


@attrs.frozen
class Model:
    """This is what a VRM file says of itself."""

    title: str
    authors: str
    version: str
    terms: dict[str, str]
    expressions: tuple[str, ...]
    """As three-vrm names them, less those for her mouth and eyes."""


def read_model(path: Path, name: str) -> Model:
    """It blocks, and raises BeaError with the file's `name`."""
    extensions = _extensions(path, name)
    vrm1 = extensions.get("VRMC_vrm")
    vrm0 = extensions.get("VRM")
    try:
        vrm = vrm1 or vrm0
        if not vrm:
            raise bea.BeaError(f"{name} is a glTF file, but not a VRM model. Export it as VRM 0.x or 1.0.")
        bones = vrm["humanoid"]["humanBones"]
        bone_names = set(bones) if vrm1 else {bone["bone"] for bone in bones}
        if not {"hips", "head"} <= bone_names:
            raise bea.BeaError(f"{name} has no humanoid skeleton. Map its bones, and export it again.")
        meta = {**_STRICTEST_OF_VRM1, **vrm["meta"]} if vrm1 else vrm["meta"]
        names = _expressions_of_vrm1(vrm) if vrm1 else _expressions_of_vrm0(vrm)
        return Model(
            title=_shown(meta.get("name") or meta.get("title") or name),
            authors=_shown(", ".join(meta.get("authors", [])) or meta.get("author", "")),
            version="1.0" if vrm1 else "0.x",
            terms=_terms_in(meta),
            expressions=tuple(filter(_is_emotion, names)),
        )
    except (KeyError, TypeError, AttributeError):
        raise _damaged(name) from None


def check_clip(path: Path, name: str) -> None:
    if "VRMC_vrm_animation" not in _extensions(path, name):
        raise bea.BeaError(f"{name} is not a VRM animation. Convert it to .vrma.")


def _expressions_of_vrm1(vrm: dict[str, Any]) -> list[str]:
    expressions = vrm.get("expressions", {})
    return [*expressions.get("preset", {}), *expressions.get("custom", {})]


def _expressions_of_vrm0(vrm: dict[str, Any]) -> list[str]:
    names = []
    for group in vrm.get("blendShapeMaster", {}).get("blendShapeGroups", []):
        preset = group.get("presetName", "unknown")
        names.append(group.get("name", "") if preset == "unknown" else _PRESETS_OF_VRM0.get(preset, ""))
    return names


def _is_emotion(name: str) -> bool:
    return bool(name) and name.isprintable() and len(name) <= 60 and name not in _NOT_EMOTIONS


def _terms_in(meta: dict[str, Any]) -> dict[str, str]:
    return {term: _shown(meta[key]) for term, keys in _TERMS.items() for key in keys if meta.get(key, "") != ""}


def _extensions(path: Path, name: str) -> dict[str, Any]:
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            magic, version, length, json_length, _ = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size))
            if magic != b"glTF" or version != 2:
                raise bea.BeaError(f"{name} is not a VRM or VRMA file. If it is an archive, unpack it first.")
            if size > MAX_BYTES or json_length > _MAX_JSON_BYTES:
                raise bea.BeaError(f"{name} is too large: the most is {MAX_BYTES // 10**6} MB. Export it smaller.")
            if size < length:
                raise bea.BeaError(f"{name} is cut short: it has {size:,} of {length:,} bytes. Download it again.")
            gltf = json.loads(file.read(json_length))
        if needed := _NEED_DECODERS.intersection(gltf.get("extensionsRequired", [])):
            raise bea.BeaError(f"{name} is compressed with {min(needed)}. Export it without compression.")
        parts = (*gltf.get("buffers", []), *gltf.get("images", []))
        if any(not part.get("uri", "data:").startswith("data:") for part in parts):
            raise bea.BeaError(f"{name} refers to other files. Export it as one file.")
        return dict(gltf.get("extensions", {}))
    except OSError as error:
        raise bea.BeaError(f"{name} cannot be read: {error.strerror}. Check its path.") from None
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise _damaged(name) from None


def _damaged(name: str) -> bea.BeaError:
    return bea.BeaError(f"{name} is damaged. Export or download it again.")


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "allowed" if value else "not allowed"
    return bea.clip(str(value).encode(errors="replace").decode(), 300)
