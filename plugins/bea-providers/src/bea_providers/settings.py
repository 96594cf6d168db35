"""Each provider's key, model and address. The flat keys at the top of config.json are aliases."""

from typing import Literal
from urllib.parse import urlsplit

from attrs import frozen

import bea
from bea_providers.profiles import PROFILES, Account, Quirks, Reasoning


def _key(provider: str) -> str:
    return bea.setting(
        "",
        f"The API key for `{provider}`.",
        alias=f"{provider}_key",
        env=PROFILES[provider].key_variables,
        flag=f"--{provider.replace('_', '-')}-key",
        secret=True,
    )


def _model(provider: str, *env: str) -> str:
    default = PROFILES[provider].model
    meaning = f"The model of `{provider}` when no pool names one."
    return bea.setting(
        "",
        f"{meaning} Empty is the default, now `{default}`." if default else meaning,
        alias=f"{provider}_model",
        env=env,
        flag=f"--{provider.replace('_', '-')}-model",
    )


def _base_url(provider: str, *env: str) -> str:
    return bea.setting(
        PROFILES[provider].base_url,
        f"The address of `{provider}`.",
        alias=f"{provider}_base_url",
        env=env,
        flag="" if PROFILES[provider].needs_key else f"--{provider.replace('_', '-')}-base-url",
    )


@frozen
class ProviderSettings:
    """The key, model and address of each provider, and what applies to all of them."""

    openai_key: str = _key("openai")
    openai_model: str = _model("openai")
    openai_base_url: str = _base_url("openai", "OPENAI_BASE_URL")
    openrouter_key: str = _key("openrouter")
    openrouter_model: str = _model("openrouter")
    openrouter_base_url: str = _base_url("openrouter")
    groq_key: str = _key("groq")
    groq_model: str = _model("groq")
    groq_base_url: str = _base_url("groq")
    google_key: str = _key("google")
    google_model: str = _model("google", "GEMINI_API_DEFAULT_MODEL")
    google_base_url: str = _base_url("google", "GEMINI_API_BASE_URL")
    claude_key: str = _key("claude")
    claude_model: str = _model("claude")
    claude_base_url: str = _base_url("claude", "ANTHROPIC_BASE_URL")
    openai_compat_key: str = _key("openai_compat")
    openai_compat_model: str = _model("openai_compat", "OPENAI_COMPAT_MODEL_DEFAULT")
    openai_compat_base_url: str = _base_url("openai_compat", "OPENAI_COMPAT_BASE_URL")
    openai_compat_api: Literal["chat", "responses"] = bea.setting(
        "chat", "Which of OpenAI's two protocols that server speaks.", alias="openai_compat_api"
    )
    anthropic_compat_key: str = _key("anthropic_compat")
    anthropic_compat_model: str = _model("anthropic_compat")
    anthropic_compat_base_url: str = _base_url("anthropic_compat", "ANTHROPIC_COMPAT_BASE_URL")
    local_key: str = _key("local")
    local_model: str = _model("local")
    local_base_url: str = _base_url("local", "LOCAL_BASE_URL")
    local_context_tokens: int = bea.setting(
        0,
        "The context of a `local` model. 0 asks Ollama for 16,384, and takes what LM Studio has loaded.",
        alias="local_context_tokens",
        minimum=0,
    )
    local_keep_loaded_minutes: int = bea.setting(
        240, "How long Ollama keeps her model in memory after a request. 0 leaves it to Ollama.", minimum=0
    )
    reasoning: Reasoning = bea.setting(
        "off",
        "How long a model may think before it answers. `auto` leaves it to the model.",
        alias="models.reasoning",
    )
    silence_seconds: float = bea.setting(
        0.0,
        "How long a model may send nothing. 0 is 60 if hosted, 300 if compatible, 600 if local.",
        minimum=0,
    )

    def __attrs_post_init__(self) -> None:
        if 0 < self.local_context_tokens < 2048:
            raise ValueError("local_context_tokens must be 0, or 2048 or more")
        self.accounts()

    def accounts(self) -> list[Account]:
        return [self._account(name) for name in PROFILES]

    def _account(self, name: str) -> Account:
        profile = PROFILES[name]
        key = getattr(self, f"{name}_key")
        named_model = getattr(self, f"{name}_model").strip()
        model = named_model or profile.model
        is_chosen = named_model not in ("", profile.inherited_model)
        successors = () if is_chosen else tuple(each for each in (profile.model, *profile.successors) if each != model)
        base_url = _tidy(name, getattr(self, f"{name}_base_url").strip() or profile.base_url)
        if profile.needs_key:
            ready = bool(key)
        else:  # ProjectBEA writes the defaults into every config.json, so only a change is a choice
            ready = bool(base_url) and (base_url, model, key) != (profile.base_url, profile.model, "")
        quirks = profile.quirks
        if not profile.base_url:
            quirks = _quirks_at(base_url) or quirks
        return Account(
            name,
            self.openai_compat_api if name == "openai_compat" else profile.protocol,
            base_url,
            key,
            model,
            ready,
            quirks,
            self.reasoning,
            self.local_context_tokens,
            self.silence_seconds or quirks.silence_seconds,
            successors,
            self.local_keep_loaded_minutes,
        )


def _tidy(provider: str, address: str) -> str:
    """People paste the host alone, or the whole URL of a call."""
    if not address:
        return ""
    try:
        url = urlsplit(address)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise ValueError(f'{provider}_base_url must be an address like "http://localhost:8080/v1"')
    path = url.path.rstrip("/")
    call = next((end for end in ("/chat/completions", "/responses", "/messages") if path.endswith(end)), "")
    path = path.removesuffix(call)
    if provider == "google" and path.endswith("/v1beta"):  # papercup names Gemini's own API
        path += "/openai"
    elif PROFILES[provider].protocol == "messages" and not call and not path.endswith("/v1"):
        path += "/v1"  # as Anthropic's SDK does, and the servers made for it expect
    elif provider == "local" and not call:
        path = path or "/v1"
    return url._replace(path=path, fragment="").geturl()


def _quirks_at(base_url: str) -> Quirks | None:
    """A compatible server that is really one of the hosted providers has that provider's quirks."""
    hosted = {urlsplit(each.base_url).hostname: each.quirks for each in PROFILES.values() if each.needs_key}
    return hosted.get(urlsplit(base_url).hostname)
