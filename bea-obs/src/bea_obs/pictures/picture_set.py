"""Which file shows each mood and pose: the owner's pictures, or else the default Bea."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self, get_args

import attrs

import bea
from bea_obs.pictures.drawing import drawn
from bea_obs.settings import Settings, as_mood, locate

Pose = Literal["idle", "talking", "blink", "thinking"]
POSES: tuple[Pose, ...] = get_args(Pose)
STILLS = (".png", ".jpg", ".jpeg", ".webp")
VIDEOS = (".webm", ".mp4", ".mov")
_POSE_WORDS: dict[str, str] = {pose: pose for pose in POSES}
_POSE_WORDS |= dict.fromkeys(("talk", "speaking", "open"), "talking")
_KINDS = (*STILLS, ".gif", *VIDEOS)


@attrs.frozen
class PictureSet:
    """This holds a file for each mood and pose, and what was wrong with the owner's files."""

    files: Mapping[tuple[str, str], Path]
    """By mood and pose. There is always a neutral, idle one."""
    problems: tuple[str, ...] = ()
    is_default: bool = False

    @classmethod
    def open(cls, settings: Settings, home: Path, cache: Path) -> Self:
        """Find the owner's pictures, or else draw the default ones. It blocks."""
        listed, problems = _listed_in_avatar_map(settings, home)
        files = _named_in(settings.png_dir) | listed
        if not files:
            if unnamed := _pictures_in(settings.png_dir):
                example = f"happy_talking{unnamed[0].suffix}"
                cure = f"Name it for a mood and a pose, as in {example}, or list it in avatar_map."
                problems.append(f"{unnamed[0]} is not shown. {cure}")
            return cls(drawn(cache / "stage", POSES), tuple(problems), is_default=True)
        idle = [path for (_, pose), path in files.items() if pose == "idle"]
        stand_ins = idle or list(files.values())
        files.setdefault(("neutral", "idle"), stand_ins[0])
        return cls(files, tuple(problems))

    def picture(self, mood: str, pose: str) -> Path:
        """A mood that has any picture keeps to its own, so that her face does not flicker between two moods."""
        for key in ((mood, pose), (mood, "idle"), (mood, "talking"), ("neutral", pose)):
            if key in self.files:
                return self.files[key]
        return self.files["neutral", "idle"]


def _listed_in_avatar_map(settings: Settings, home: Path) -> tuple[dict[tuple[str, str], Path], list[str]]:
    """Give the files that exist, and a sentence for each entry that cannot be used."""
    files: dict[tuple[str, str], Path] = {}
    problems = []
    for name, poses in settings.avatar_map.items():
        mood = as_mood(name)
        for pose_name, given in poses.items():
            if not given.strip():
                continue
            pose = pose_name.casefold()
            path = locate(given, home, settings.png_dir)
            if not mood or pose not in POSES:
                known = f"The moods are {', '.join(bea.MOODS)}; the poses are {', '.join(POSES)}."
                problems.append(f"avatar_map has {name}.{pose}, which is never shown. {known}")
            elif path.is_file():
                files[mood, pose] = path
            else:
                problems.append(f"avatar_map names {given}, which is neither in {home} nor in {settings.png_dir}.")
    return files, problems


def _pictures_in(folder: Path) -> list[Path]:
    return sorted(path for path in (*folder.glob("[!.]*"), *folder.glob("*/[!.]*")) if path.suffix.casefold() in _KINDS)


def _named_in(folder: Path) -> dict[tuple[str, str], Path]:
    """Such as `happy.png`, `happy_talking.png`, `HappyTalking.png` or `happy/talking.png`."""
    found: dict[tuple[str, str], Path] = {}
    for path in _pictures_in(folder):
        words = [word.casefold() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(path.relative_to(folder)))]
        mood = next(filter(None, map(as_mood, words)), None)
        pose = next((_POSE_WORDS[word] for word in words if word in _POSE_WORDS), None)
        if mood or pose:
            found.setdefault((mood or "neutral", pose or "idle"), path)
    return found
