"""What the owner may set."""

import attrs

import bea


@attrs.frozen
class LocalSettings:
    """The settings under `skills.local`."""

    model: str = bea.setting("", "The model to use when no pool or key is set. Empty picks one for the machine.")
    vision_model: str = bea.setting(
        "HuggingFaceTB/SmolVLM-256M-Instruct", "The model that describes pictures, if none of hers takes any."
    )
    context_tokens: int = bea.setting(
        4096, "How much the model reads at once. More costs memory and time.", minimum=2048, maximum=262_144
    )
    threads: int = bea.setting(0, "Processor threads for the model. 0 picks a number.", minimum=0, maximum=256)
    hub_url: str = bea.setting("https://huggingface.co", "Where models are downloaded from.", env="HF_ENDPOINT")
    hub_token: str = bea.setting("", "For gated and private models.", env="HF_TOKEN", secret=True)
