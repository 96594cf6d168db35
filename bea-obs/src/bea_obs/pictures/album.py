"""Which file shows each mood and pose: the owner's pictures, or else the default Bea."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self, get_args

import attrs

import bea
from bea_obs.settings import Settings, as_mood, locate

Pose = Literal["idle", "talking", "blink", "thinking"]
POSES: tuple[Pose, ...] = get_args(Pose)
STILLS = (".png", ".jpg", ".jpeg", ".webp")
VIDEOS = (".webm", ".mp4", ".mov")
_POSE_WORDS: dict[str, str] = {pose: pose for pose in POSES}
_POSE_WORDS |= dict.fromkeys(("talk", "speaking", "open"), "talking")
_KINDS = (*STILLS, ".gif", *VIDEOS)


@attrs.frozen
class Album:
    files: Mapping[tuple[str, str], Path]
    """By mood and pose. There is always a neutral, idle one."""
    problems: tuple[str, ...] = ()
    is_default: bool = False

    @classmethod
    def open(cls, settings: Settings, home: Path, cache: Path) -> Self:
        """It blocks."""
        files, problems = _named_in(settings.png_dir), []
        for name, poses in settings.avatar_map.items():
            for pose, given in ((pose.casefold(), given) for pose, given in poses.items() if given.strip()):
                if not (mood := as_mood(name)) or pose not in POSES:
                    known = f"The moods are {', '.join(bea.MOODS)}; the poses are {', '.join(POSES)}."
                    problems.append(f"avatar_map has {name}.{pose}, which she never shows. {known}")
                elif (path := locate(given, home, settings.png_dir)).is_file():
                    files[mood, pose] = path
                else:
                    problems.append(f"avatar_map names {given}, which is neither in {home} nor in {settings.png_dir}.")
        if not files:
            if unnamed := _pictures_in(settings.png_dir):
                cure = (
                    f"Name it for a mood and a pose, as in happy_talking{unnamed[0].suffix}, or list it in avatar_map."
                )
                problems.append(f"{unnamed[0]} is not shown. {cure}")
            from bea_obs.pictures.drawing import drawn

            return cls(drawn(cache / "stage", POSES), tuple(problems), is_default=True)
        files.setdefault(("neutral", "idle"), min(files.items(), key=lambda file: file[0][1] != "idle")[1])
        return cls(files, tuple(problems))

    def picture(self, mood: str, pose: str) -> Path:
        """A mood that has any picture keeps to its own, so that her face does not flicker between two moods."""
        for key in ((mood, pose), (mood, "idle"), (mood, "talking"), ("neutral", pose)):
            if key in self.files:
                return self.files[key]
        return self.files["neutral", "idle"]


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
