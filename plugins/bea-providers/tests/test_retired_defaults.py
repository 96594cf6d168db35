"""A default that is gone is replaced. A model that the owner chose is not."""

from contextlib import asynccontextmanager

import pytest

from bea.testing import harness
from bea_providers.skill import Providers

DEFAULT, SECOND, THIRD = "openai/gpt-oss-20b", "openai/gpt-oss-120b", "qwen/qwen3.8-27b"


@pytest.fixture
def on_groq(server):
    @asynccontextmanager
    async def start(retired, config):
        gone = "The model has been decommissioned and is no longer supported."
        server.rules.append(lambda body: gone if body["model"] in retired else None)
        account = {"skills.providers.groq_base_url": server.url, "skills.providers.groq_key": "gsk-0123456789"}
        async with harness(Providers, config={"models.background": []} | account | config) as her:
            yield her

    return start


def asked(server):
    return [received.body["model"] for received in server.received]


def failures(her):
    return [event.text for event in her.events if event.type == "failure"]


async def notices(her):
    await her.settle()
    return [event.text for event in her.events if event.type == "notice"]


@pytest.mark.parametrize(
    "config",
    [
        {"models.mind": ["groq:"]},
        {"models.mind": [], "llm_provider": "groq"},
        {"models.mind": ["groq:"], "skills.providers.groq_model": DEFAULT},
    ],
    ids=["in a pool", "with no pool", "as ProjectBEA wrote it"],
)
async def test_she_moves_down_the_list_and_says_so_once(config, on_groq, server):
    async with on_groq({DEFAULT, SECOND}, config) as her:
        await her.hear("hi")
        await her.until(lambda: her.spoken)
        await her.hear("again")
        await her.until(lambda: len(her.spoken) == 2)
        assert (asked(server), her.spoken) == ([DEFAULT, SECOND, THIRD, THIRD], ["Hello.", "Hello."])
        assert await notices(her) == [
            f"groq:{DEFAULT} is no longer served, so groq:{THIRD} is used instead. To choose another, run `bea setup`."
        ]


@pytest.mark.parametrize(
    ("config", "chosen"),
    [
        ({"models.mind": [f"groq:{DEFAULT}"]}, DEFAULT),
        ({"models.mind": ["groq:"], "skills.providers.groq_model": SECOND}, SECOND),
    ],
)
async def test_a_model_that_the_owner_chose_is_never_swapped(config, chosen, on_groq, server):
    async with on_groq({chosen}, config) as her:
        await her.hear("hi")
        await her.until(lambda: failures(her), advancing=0.05)
        assert set(asked(server)) == {chosen}
        assert "choose another with `bea setup`" in failures(her)[0]


async def test_with_the_whole_list_refused_she_claims_no_move_and_starts_from_the_top(on_groq, server):
    retired = {DEFAULT, SECOND, THIRD}
    async with on_groq(retired, {"models.mind": ["groq:"]}) as her:
        await her.hear("hi")
        await her.until(lambda: failures(her), advancing=0.05)
        assert asked(server)[:3] == [DEFAULT, SECOND, THIRD]
        retired.clear()
        await her.until(lambda: her.spoken, advancing=1)
        assert (asked(server)[-1], her.spoken) == (DEFAULT, ["Hello."])
        assert not any("now uses" in text for text in await notices(her))


def test_the_retired_default_in_an_inherited_config_leads_to_todays():
    providers = Providers(Providers.Settings(openai_model="gpt-5")).models()
    assert next(provider for provider in providers if provider.name == "openai").successors[0] == "gpt-6.1-sol"
