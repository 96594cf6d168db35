"""Limits that she learns from refusals: their size, who is told, and when they end."""

from bea._contract.text import estimate_tokens
from bea.llm import ModelError
from bea.testing import ScriptedModel, harness, speak


def notices(her):
    return [event.text for event in her.events if event.type == "notice"]


def free_plan(request):
    """As Groq counts: the prompt, with its tools, and the whole cap on the reply."""
    tools = "".join(tool.description + str(tool.parameters) for tool in request.tools)
    prompt = estimate_tokens(request.system + tools + "".join(message.text for message in request.messages))
    if prompt + request.max_tokens > 8000:
        return ModelError("overflow", "Request too large.", tokens_per_minute=8000)
    return speak("Hi.") if request.tools else "A recap."


async def test_on_8000_tokens_a_minute_she_keeps_most_of_them_and_says_so_once():
    async with harness(model=ScriptedModel(otherwise=free_plan)) as her:
        for _ in range(25):
            await her.hear("tell me more " * 60)
        assert len(her.spoken) == 25
        assert len(her.model.requests) == 26, "one refusal is enough to learn from"
        assert her.model.requests[-1].max_tokens == 500
        (notice,) = notices(her)
        assert "allows 8,000 tokens a minute. Each request is kept to 6,000 tokens" in notice


async def test_an_ordinary_rate_limit_that_names_the_allowance_lowers_the_cap_too():
    limited = ModelError("rate_limit", "Slow down.", retry_after=30, tokens_per_minute=8000)
    async with harness(model=ScriptedModel(limited, otherwise=speak("Hi."))) as her:
        await her.hear("hi")
        assert ([request.max_tokens for request in her.model.requests], her.spoken) == ([4096, 500], ["Hi."])


async def test_a_large_allowance_changes_nothing():
    limited = ModelError("rate_limit", "Slow down.", retry_after=30, tokens_per_minute=2_000_000)
    async with harness(model=ScriptedModel(limited, otherwise=speak("Hi."))) as her:
        await her.hear("hi")
        assert len(her.model.requests) == 1
        await her.advance(60)
        assert (her.model.requests[-1].max_tokens, notices(her)) == (4096, [])


async def test_a_named_context_is_taken_whole_and_forgotten_after_an_hour():
    too_long = ModelError("overflow", "The prompt and the cap are too long.", context_tokens=8192)
    async with harness(model=ScriptedModel(too_long, otherwise=speak("Hi."))) as her:
        for wait in (3000, 700, 0):
            await her.hear("hi")
            await her.advance(wait)
        assert [request.max_tokens for request in her.model.requests] == [4096, 1024, 1024, 4096]
        (notice,) = notices(her)
        assert "Each request is kept to 8,192 tokens" in notice
