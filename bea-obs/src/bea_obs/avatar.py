"""Her avatar's files in this run: her pictures, and her model and clips if she has them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

import attrs

import bea
from bea_obs.pictures.picture_set import PictureSet
from bea_obs.settings import Settings, as_mood, by_mood
from bea_obs.show.scene import Gestures
from bea_obs.vrm.files import check_clip
from bea_obs.vrm.library import Library, ModelFile

# The browser source has these of its own: see frontend/src/stage/gestures.ts.
_HEAD_MOTIONS = ("nod", "shake", "tilt", "bow", "cheer")
_BODY_MOTIONS = (*_HEAD_MOTIONS, "wave", "shrug")


@attrs.frozen
class Avatar:
    """This holds the files that could be read, and a sentence for each that could not."""

    settings: Settings
    pictures: PictureSet
    model: ModelFile | None
    clips: Mapping[str, Path]
    problems: tuple[str, ...]

    @classmethod
    def open(cls, settings: Settings, host: bea.Host) -> Self:
        """It blocks. A model that cannot be shown leaves her in her pictures, not without a face."""
        pictures = PictureSet.open(settings, host.home, host.cache)
        library = Library(settings, host)
        model = None
        clips = {}
        problems = list(pictures.problems)
        for table in ("mood_clips", "vts_expressions"):
            unknown = [name for name in getattr(settings, table) if not as_mood(name)]
            problems += [f"{table} has {name}, but the moods are {', '.join(bea.MOODS)}." for name in unknown]
        for name, path in library.clips().items():
            try:
                check_clip(path, path.name)
                clips[name] = path
            except bea.BeaError as error:
                problems.append(str(error))
        if settings.avatar_backend == "model":
            try:
                model = library.on_stage()
            except bea.BeaError as error:
                problems.append(f"{error} The pictures are shown meanwhile.")
            named = {
                clip_name(name) for name in (*settings.mood_clips.values(), *settings.state_clips.values()) if name
            }
            missing = named - {*clips, *_BODY_MOTIONS}
            problems += [f"There is no clip {name}.vrma in {settings.clips_dir}." for name in sorted(missing)]
        return cls(settings, pictures, model, clips, tuple(problems))

    @property
    def _body_motions(self) -> tuple[str, ...]:
        loops = {clip_name(name) for name in (self.settings.idle_clip, *self.settings.state_clips.values())}
        return tuple(dict.fromkeys([*(name for name in self.clips if name not in loops), *_BODY_MOTIONS]))

    @property
    def gestures(self) -> Gestures:
        if self.model:
            openers = {mood: clip_name(name) for mood, name in by_mood(self.settings.mood_clips).items()}
            return Gestures(self.model.about.expressions, self._body_motions, openers)
        return Gestures(bea.MOODS, _HEAD_MOTIONS if self.settings.avatar_in_browser else ())


def clip_name(given: str) -> str:
    return given.strip().removesuffix(".vrma")
