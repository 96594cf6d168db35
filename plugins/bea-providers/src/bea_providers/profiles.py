"""How the providers differ, as data."""

import re
from collections.abc import Mapping
from typing import Literal

from attrs import field, frozen

from bea.llm import ModelError

Protocol = Literal["chat", "responses", "messages"]
Reasoning = Literal["off", "low", "medium", "high", "auto"]


@frozen
class Quirks:
    """How one provider departs from the protocol that it speaks."""

    catalog: str = ""
    """The provider's id in genai-prices."""
    output_caps: tuple[str, ...] = ("max_tokens", "max_completion_tokens")
    """What chat completions call the cap on the reply. The next name is tried if one is rejected."""
    least_efforts: Mapping[str, tuple[str, ...]] = field(factory=lambda: {"": ("", "none")})
    """By a pattern of model names, the efforts that come nearest to no reasoning. Empty sends none.
    A model that matches no pattern does not reason."""
    nests_effort: bool = False
    """It takes `reasoning: {effort}` for `reasoning_effort`."""
    wants_back: tuple[str, ...] = ("reasoning_content", "reasoning_details")
    """Fields of a reply that must return with it. Others are rejected, or only cost tokens."""
    signs_calls: bool = False
    """It rejects a batch of calls without a signature, so others' calls get a placeholder."""
    marks_cache: str = "(?!)"
    """A pattern of the models that cache only up to a `cache_control` mark."""
    breaks_cache: str = "(?!)"
    """A pattern of the models that cache only up to a `prompt_cache_breakpoint`."""
    keys_cache: bool = False
    """It takes `prompt_cache_key`."""
    silence_seconds: float = 300.0
    """A server of one's own may read a long prompt for minutes."""


@frozen
class Profile:
    """A provider as it is before the owner has set anything."""

    protocol: Protocol
    base_url: str = ""
    model: str = ""
    key_variables: tuple[str, ...] = ()
    needs_key: bool = True
    quirks: Quirks = Quirks()
    successors: tuple[str, ...] = ()
    """What takes the place of `model` once the provider has retired it, best first."""
    inherited_model: str = ""
    """The default that ProjectBEA writes into every config.json, and that is therefore no choice of the owner's."""


_HOSTED_SILENCE_SECONDS = 60.0
_FROM_GPT_5_6 = r"gpt-(5\.[6-9]|[6-9])"

# With no pool set she takes the first that is ready. An address was set for her, while a key may be there
# for another program, and Groq's for hearing alone.
PROFILES = {
    "openai_compat": Profile("chat", key_variables=("OPENAI_COMPAT_API_KEY",), needs_key=False),
    "anthropic_compat": Profile(
        "messages",
        key_variables=("ANTHROPIC_COMPAT_API_KEY",),
        needs_key=False,
        quirks=Quirks(least_efforts={"": ("",)}),
    ),
    "local": Profile(
        "chat",
        "http://localhost:11434/v1",
        "qwen3:8b",
        ("LOCAL_API_KEY",),
        needs_key=False,
        quirks=Quirks(wants_back=(), silence_seconds=600.0),
    ),
    "openrouter": Profile(
        "chat",
        "https://openrouter.ai/api/v1",
        "deepseek/deepseek-v4-flash",
        ("OPENROUTER_API_KEY",),
        quirks=Quirks(
            "openrouter",
            least_efforts={"": ("none", "low")},
            nests_effort=True,
            wants_back=("reasoning_details",),
            marks_cache="^~?anthropic/",
            breaks_cache=f"^openai/{_FROM_GPT_5_6}",
            silence_seconds=_HOSTED_SILENCE_SECONDS,
        ),
        successors=("deepseek/deepseek-v4.1-flash", "~deepseek/deepseek-flash-latest"),
        inherited_model="deepseek/deepseek-v4-flash",
    ),
    # Recent models refuse tools together with reasoning on chat completions.
    "openai": Profile(
        "responses",
        "https://api.openai.com/v1",
        "gpt-6.1-sol",
        ("OPENAI_API_KEY",),
        quirks=Quirks(
            "openai",
            output_caps=("max_completion_tokens", "max_tokens"),
            least_efforts={
                r"^gpt-5(-|$)": ("minimal", "low"),
                r"^gpt-6(\.\d-sol|.*-astra)": ("low",),
                r"^gpt-[5-9]": ("none", "low"),
                r"^o\d": ("low",),
            },
            wants_back=(),
            breaks_cache=f"^{_FROM_GPT_5_6}",
            keys_cache=True,
            silence_seconds=_HOSTED_SILENCE_SECONDS,
        ),
        successors=("gpt-6.2-sol", "gpt-6.1-terra"),
        inherited_model="gpt-5",
    ),
    "claude": Profile(
        "messages",
        "https://api.anthropic.com/v1",
        "claude-sonnet-5",
        ("ANTHROPIC_API_KEY",),
        quirks=Quirks(
            "anthropic",
            least_efforts={
                "sonnet-5-5": ("between_tools", "low"),
                "opus-5-[56]|sonnet-5-6": ("low",),
                "": ("none", "low"),
            },
            silence_seconds=_HOSTED_SILENCE_SECONDS,
        ),
        successors=("claude-sonnet-5-6", "claude-sonnet-5-5"),
        inherited_model="claude-sonnet-5",
    ),
    "google": Profile(
        "chat",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "gemini-3.8-flash",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        quirks=Quirks(
            "google",
            least_efforts={
                r"gemini-2\.5-flash": ("none",),
                r"gemini-3(\.[1-6])?-flash": ("minimal", "low"),
                r"gemini-(?!2\.0)": ("low",),
            },
            wants_back=(),
            signs_calls=True,
            silence_seconds=_HOSTED_SILENCE_SECONDS,
        ),
        successors=("gemini-flash-latest",),
        inherited_model="gemini-3.8-flash",
    ),
    "groq": Profile(
        "chat",
        "https://api.groq.com/openai/v1",
        "openai/gpt-oss-20b",
        ("GROQ_API_KEY",),
        quirks=Quirks(
            "groq",
            output_caps=("max_completion_tokens",),
            least_efforts={"gpt-oss": ("low",), "qwen3": ("none",)},
            wants_back=(),
            silence_seconds=_HOSTED_SILENCE_SECONDS,
        ),
        successors=("openai/gpt-oss-120b", "qwen/qwen3.8-27b"),
        inherited_model="openai/gpt-oss-20b",
    ),
}


@frozen
class Account:
    """A profile with the owner's settings filled in."""

    name: str
    protocol: Protocol
    base_url: str
    key: str = field(repr=False)
    model: str
    ready: bool
    quirks: Quirks
    reasoning: Reasoning
    context_tokens: int
    silence_seconds: float
    successors: tuple[str, ...] = ()
    """Empty if the owner chose `model`."""
    keep_loaded_minutes: int = 0

    @property
    def key_variable(self) -> str:
        return PROFILES[self.name].key_variables[0]

    @property
    def may_lack_responses(self) -> bool:
        """People point OPENAI_BASE_URL at servers that have chat completions alone."""
        return self.name == "openai" and self.base_url != PROFILES["openai"].base_url

    def check(self) -> None:
        """Raises if a call could not even be made."""
        if not self.base_url:
            raise ModelError("refused", f"It has no address. Set {self.name}_base_url in config.json.")
        if not self.key and PROFILES[self.name].needs_key:
            raise ModelError("key", f"It has no key. Set {self.key_variable}.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise ModelError("key", f"{self.key_variable} holds a stray character. Paste it again.")

    def efforts(self, model: str) -> tuple[str, ...]:
        """The reasoning efforts to ask for, best first. Empty leaves it to the model."""
        matching = (efforts for pattern, efforts in self.quirks.least_efforts.items() if re.search(pattern, model))
        least = next(matching, None)
        if self.reasoning == "auto" or least is None:
            return ("", "none")
        efforts = (*least, "") if self.reasoning == "off" else (self.reasoning, "", "none")
        return tuple(dict.fromkeys(efforts))
