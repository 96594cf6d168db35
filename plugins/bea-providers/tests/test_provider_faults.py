"""Errors in each provider's own shape, and what the pool is told."""

import time
from email.utils import formatdate

import pytest

from bea.llm import ModelError


def error(message, **fields):
    return {"error": {"message": message, **fields}}


@pytest.fixture
async def failure(connect, server):
    caller = await connect("openai_compat:big")

    async def failure():
        before = len(server.received)
        with pytest.raises(ModelError) as caught:
            await caller.ask()
        assert len(server.received) == before + 1
        return caught.value

    return failure


async def test_overflows_and_the_size_that_they_name(failure, server):
    for status, body, size in [
        (400, error("Your input exceeds the context window of this model."), None),
        (400, error("This endpoint's maximum context length is 32768 tokens. You requested 40000."), 32768),
        (400, error("Please reduce the length of the messages or completion."), None),
        (
            400,
            [error("The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)")],
            1048575,
        ),
        (400, error("prompt is too long: 213462 tokens > 200000 maximum"), 200000),
        (400, {"error": "The number of tokens to keep is greater than the context length"}, None),
        (400, error("the request exceeds the available context size, try increasing it", n_ctx=4096), 4096),
        (400, {"error": "the input length exceeds the context length"}, None),
    ]:
        server.answers(body, status)
        fault = await failure()
        assert (fault.fault, fault.context_tokens) == ("overflow", size), body


async def test_an_allowance_per_minute_is_not_taken_for_a_context(failure, server):
    for status, words, kind, allowance in [
        (413, "Request too large on tokens per minute (TPM): Limit 8000, Requested 9100", "overflow", 8000),
        (429, "Request too large on tokens per min (TPM): Limit 30000, Requested 30601.", "overflow", 30000),
        (429, "Rate limit reached on tokens per minute (TPM): Limit 8000, Used 7000", "rate_limit", 8000),
        (429, "Rate limit reached on tokens per day (TPD): Limit 200000, Used 199000", "rate_limit", None),
        (429, "Rate limit reached on requests per minute (RPM): Limit 30, Used 30", "rate_limit", None),
    ]:
        server.answers(error(words), status)
        fault = await failure()
        assert (fault.fault, fault.tokens_per_minute, fault.context_tokens) == (kind, allowance, None), words


async def test_a_retired_model_is_told_from_other_refusals(failure, server):
    for status, body, gone in [
        (404, error("The model `gpt-5` has been deprecated, learn more here", code="model_not_found"), True),
        (400, error("The model `x` has been decommissioned", code="model_decommissioned"), True),
        (404, error("model: claude-3-opus", type="not_found_error"), True),
        (404, [error("models/gemini-1.5-flash is not found for API version v1main")], True),
        (404, [error("This model models/gemini-2.0-flash is no longer available.")], True),
        (404, error("No endpoints found for a/b."), True),
        (400, error("a/b is not a valid model ID"), True),
        (404, error("No endpoints found that support tool use."), False),
        (404, b"<html>Not found</html>", False),
        (503, error("This model is no longer available, try later"), False),
    ]:
        server.answers(body, status)
        assert (await failure()).model_gone == gone, body


async def test_rate_limits_and_their_waits(failure, server):
    for body, headers, seconds in [
        (error("Slow down"), {"retry-after-ms": "1500", "retry-after": "2"}, 1.5),
        (error("Slow down"), {"retry-after": "7"}, 7),
        (error("Slow down"), {"retry-after": "soon"}, None),
        (
            error("Slow down"),
            {"retry-after": formatdate(time.time() + 3000, usegmt=True)},
            pytest.approx(3000, abs=200),
        ),
        (error("Please try again in 2m3.5s."), {}, 123.5),
        (error("Please try again in 250ms."), {}, 0.25),
        ([error("Quota exceeded", details=[{"retryDelay": "12.5s"}])], {}, 12.5),
        ([error("Quota", details=[{"quotaId": "RequestsPerDay"}, {"retryDelay": "9s"}])], {}, 1800),
    ]:
        server.answers(body, 429, headers)
        fault = await failure()
        assert (fault.fault, fault.retry_after) == ("rate_limit", seconds), body


async def test_other_statuses(failure, server):
    for status, body, kind, words in [
        (429, error("You exceeded your quota", code="insufficient_quota"), "key", "Add credit"),
        (402, error("Insufficient credits"), "key", "Add credit"),
        (400, error("Your credit balance is too low"), "key", "Add credit"),
        (400, [error("API key not valid.")], "key", "OPENAI_COMPAT_API_KEY"),
        (403, error("Key limit exceeded"), "key", "limit exceeded"),
        (403, error("Your input was flagged"), "refused", "flagged"),
        (404, error("No such model"), "refused", "openai_compat_base_url"),
        (400, error("Provider returned error", metadata={"raw": "the cause"}), "refused", "the cause"),
        (529, error("Overloaded"), "outage", "HTTP 529"),
        (502, b"<html><h1>Bad gateway</h1></html>", "outage", "web page"),
        (200, b"<!doctype html>\n<style>a {}\n</style>", "refused", "base URL"),
        (
            400,
            error("Failed", code="tool_use_failed", failed_generation="prompt is too long"),
            "mistake",
            "Failed",
        ),
    ]:
        server.answers(body, status)
        fault = await failure()
        assert (fault.fault, words in str(fault)) == (kind, True), fault


async def test_failures_under_http_200(failure, server):
    for event, kind in [
        (error("Upstream is limited", code=429), "rate_limit"),
        (error("Failed to call a function", code="tool_use_failed", status_code=400), "mistake"),
        ({"choices": [{"delta": {}, "finish_reason": "error"}]}, "outage"),
        (
            {"choices": [{"delta": {}, "finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL"}]},
            "mistake",
        ),
        ({"choices": [{"delta": {}, "finish_reason": "content_filter"}]}, "refused"),
        (
            {"choices": [{"delta": {}, "finish_reason": "stop"}], "x_groq": {"error": "over_capacity"}},
            "outage",
        ),
        (b"data: [DONE]\n\n", "outage"),
    ]:
        server.streams({"choices": [{"delta": {"content": "Hel"}}]}, event)
        assert (await failure()).fault == kind, event


async def test_an_endless_answer_is_cut_off(failure, server):
    server.streams(*[b"x" * 2**20] * 40)
    assert "far too long" in str(await failure())
