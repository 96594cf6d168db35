import subprocess
import sys

import pytest

from bea.llm import ModelError, Usage
from bea_providers.skill import Providers


def ready(**settings):
    return [f"{p.name}:{p.default_model}" for p in Providers(Providers.Settings(**settings)).models() if p.ready]


def test_a_key_or_an_address_makes_a_provider_ready():
    assert ready() == []
    assert ready(local_base_url="http://localhost:11434/v1/", openai_compat_key="k") == []
    assert ready(claude_key="k", claude_model="") == ["claude:claude-sonnet-5"]
    assert ready(local_model="gemma") == ["local:gemma"]
    assert ready(groq_key="k", openai_compat_base_url="http://127.0.0.1:1")[0] == "openai_compat:"


@pytest.mark.parametrize("address", ["localhost:8080", "ftp://host", "http://", "http://host:port"])
def test_a_bad_address_names_its_setting(address):
    with pytest.raises(ValueError, match="groq_base_url must be an address"):
        Providers.Settings(groq_base_url=address)


@pytest.mark.parametrize(
    ("name", "typed", "path"),
    [
        ("openai_compat", "/v1/chat/completions/ ", "/v1/chat/completions"),
        ("openai_compat", "", "/chat/completions"),
        ("openai_compat", "/v1?api-version=2", "/v1/chat/completions?api-version=2"),
        ("google", "/v1beta", "/v1beta/openai/chat/completions"),
        ("claude", "/", "/v1/messages"),
    ],
)
async def test_addresses_as_people_paste_them(name, typed, path, connect, server):
    await (await connect(f"{name}:x", **{f"{name}_base_url": server.url + typed})).ask()
    assert server.received[0].path == path


@pytest.mark.parametrize(
    ("spec", "settings", "cure"),
    [
        ("groq:x", {"groq_key": ""}, "Set GROQ_API_KEY"),
        ("claude:x", {"claude_key": "“sk-1”"}, "ANTHROPIC_API_KEY holds a stray character"),
        ("openai_compat:x", {"openai_compat_base_url": ""}, "Set openai_compat_base_url"),
    ],
)
async def test_what_is_missing_is_named(spec, settings, cure, connect):
    with pytest.raises(ModelError, match=cure):
        await connect(spec, **settings)


async def test_prices_and_context_sizes(connect):
    million = Usage(1_000_000, 0)
    claude = await connect("claude:claude-haiku-4-5")
    assert claude.info.context_tokens == 200_000
    assert claude.model.price(million) == pytest.approx(1)
    assert claude.model.price(Usage(1_000_000, 0, 800_000, 200_000)) == pytest.approx(0.08 + 0.25)
    for spec, dollars in [
        ("openai:gpt-4o-mini", pytest.approx(0.15)),
        ("openai_compat:gpt-4o-mini", 0),  # on loopback
        ("openai_compat:big", 0),
        ("openai:not-yet-made", None),
        ("openrouter:some/model:free", 0),
        ("local:gpt-4o-mini", 0),
    ]:
        assert (await connect(spec)).model.price(million) == dollars, spec


def test_listing_providers_imports_no_heavy_library():
    code = (
        "import sys; from bea_providers.skill import Providers as P; P(P.Settings()).models();"
        "print({'openai', 'httpx', 'httpx2', 'genai_prices', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


async def test_a_hosted_compatible_server_is_priced_by_the_models_name(connect, monkeypatch):
    monkeypatch.setattr("bea_providers.model.is_own_server", lambda url: False)
    dearest = Usage(1_000_000, 0, cache_write_tokens=1_000_000)
    assert (await connect("openai_compat:gpt-4o-mini")).model.price(dearest) == pytest.approx(0.15)
    for spec in ("openai_compat:big", "local:big"):
        assert (await connect(spec)).model.price(dearest) is None
