"""What the owner may set, and the defaults that depend on the machine."""

import os

import attrs

import bea

_CORES_FOR_THE_LARGER_MODEL = 6
_MOST_THREADS = 8  # beyond this, memory is the limit


@attrs.frozen
class LocalSettings:
    model: str = bea.setting("", "The model to use when no pool or key is set. Empty picks one for the machine.")
    context_tokens: int = bea.setting(
        4096, "How much the model reads at once. More costs memory and time.", minimum=2048, maximum=262_144
    )
    threads: int = bea.setting(0, "Processor threads for the model. 0 picks a number.", minimum=0, maximum=256)
    hub_url: str = bea.setting("https://huggingface.co", "Where models are downloaded from.", env="HF_ENDPOINT")
    hub_token: str = bea.setting("", "For gated and private models.", env="HF_TOKEN", secret=True)


def default_model() -> str:
    size = "1.7B" if _cores() >= _CORES_FOR_THE_LARGER_MODEL else "360M"
    return f"HuggingFaceTB/SmolLM2-{size}-Instruct"


def default_threads() -> int:
    """Half of a large machine: its cores usually come in pairs, and the stream needs some too."""
    return min(_cores(), max(4, _cores() // 2), _MOST_THREADS)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
