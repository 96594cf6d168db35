"""The skill's settings."""

import attrs

import bea

_MAX_MASKS = 50


@attrs.frozen
class SightSettings:
    """What she looks at, and who may hear of it."""

    source: str = bea.setting(
        "obs", "`obs` or `obs:Name`, `monitor` or `monitor:2`, `camera` or `camera:1`, `shared`, or `minecraft`."
    )
    public: bool = bea.setting(False, "She may talk in public about it, even if no audience sees it.")
    watch: bool = bea.setting(True, "She notices changes by herself. Otherwise she sees only when she looks.")
    region: tuple[int, ...] = bea.setting((), "Only this part of a monitor: left, top, width and height in pixels.")
    masks: tuple[tuple[float, ...], ...] = bea.setting(
        (), "Parts that are blacked out, each as left, top, width and height, in shares of the picture from 0 to 1."
    )
    min_gap_seconds: float = bea.setting(3.0, "The least time between two things that she notices.", minimum=0)
    eyes_closed: bool = bea.setting(False, "Nothing is captured. The dashboard's key S sets it.")

    def __attrs_post_init__(self) -> None:
        if self.region and (len(self.region) != 4 or min(self.region[2:]) < 16 or min(self.region[:2]) < 0):
            raise ValueError("region must be left, top, width and height, such as [0, 0, 1280, 720]")
        is_mask = [len(mask) == 4 and all(0 <= share <= 1 for share in mask) for mask in self.masks]
        if not all(is_mask) or len(self.masks) > _MAX_MASKS:
            raise ValueError(f"masks must be up to {_MAX_MASKS} lists of four shares, such as [[0.75, 0, 0.25, 0.1]]")

    @property
    def source_name(self) -> str:
        return self.source.partition(":")[0].strip().casefold()

    @property
    def source_choice(self) -> str:
        return self.source.partition(":")[2].strip()
