"""The skill's settings."""

from collections.abc import Mapping
from typing import Literal

import attrs

import bea

Mode = Literal["delay", "manual", "off"]
STAGE = "stage"


@attrs.frozen
class ReviewSettings:
    """Which lines wait, for how long, and what the judge looks for."""

    mode: Literal["delay", "manual"] = bea.setting(
        "delay", "`delay` airs a line after a wait, unless you stop it. `manual` airs only what you pass."
    )
    delay_seconds: float = bea.setting(8.0, "How long a line waits in the mode `delay`.", minimum=0, maximum=600)
    expire_seconds: float = bea.setting(
        180.0, "How long a line waits for a person before it is dropped as stale.", minimum=1, maximum=80_000
    )
    places: dict[str, Mode] = bea.setting(
        {}, 'Another mode, or `off`, for `stage`, a platform or a conversation: {"stage": "manual", "discord": "off"}.'
    )
    rules: str = bea.setting("", "What she must not say, in plain words. A model checks each line against them.")
    judge_model: str = bea.setting("", "The `provider:model` that checks the rules. Empty is the background pool.")
    moderation_key: str = bea.setting(
        "", "With this key, a moderation endpoint checks each line too.", env="MODERATION_API_KEY", secret=True
    )
    moderation_url: str = bea.setting("https://api.openai.com/v1", "The address of the API that has `/moderations`.")
    moderation_model: str = bea.setting("omni-moderation-latest", "That endpoint's model.")

    def mode_in(self, conversation: str) -> Mode:
        """The most specific place wins. The stage's conversation is ""."""
        modes: Mapping[str, Mode] = {place.strip().casefold(): mode for place, mode in self.places.items()}
        place = conversation.casefold() or STAGE
        without_topic = place.partition("/")[0]
        platform = place.partition(":")[0]
        return next((modes[each] for each in (place, without_topic, platform) if each in modes), self.mode)

    def expiry_of(self, line: bea.Event) -> float:
        delay = self.delay_seconds if self.mode_in(line.conversation) == "delay" else 0
        return line.ts + delay + self.expire_seconds
