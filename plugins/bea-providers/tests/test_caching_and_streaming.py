"""What newer hosted models need in order to cache, to stream, and to accept her past."""

import json

import pytest
from openai.types.responses import ResponseFunctionCallOutputItem, ResponseInputText
from pydantic import TypeAdapter

from bea.llm import Message, ToolCall

BREAKPOINT = "prompt_cache_breakpoint"
THOUGHT = {"type": "thinking", "thinking": "", "signature": "signed-thought"}
BOUND = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."


def marked_prefixes(body):
    """The text of each prefix that OpenAI would look up and write."""
    prefixes, so_far = set(), ""
    for item in body.get("input") or body["messages"]:
        content = item.get("content") or item.get("output") or "a call"
        so_far += content if isinstance(content, str) else content[0]["text"]
        if BREAKPOINT in json.dumps(item):
            prefixes.add(so_far)
    return prefixes


@pytest.mark.parametrize("spec", ["openai:gpt-6.1-sol", "openai:gpt-5.6-luna", "openrouter:openai/gpt-6-sol"])
async def test_each_request_reads_the_whole_window_that_the_last_one_cached(spec, connect, server):
    caller, window, written = await connect(spec), [], None
    for frame in ("one", None, "two", "three"):
        window += [Message("user", frame)] if frame else []
        reply = await caller.ask(*window)
        prefixes = marked_prefixes(server.body)
        assert written is None or written in prefixes
        written = max(prefixes, key=len)
        assert written.endswith(window[-1].text)
        assert len(prefixes) <= 4
        assert server.body["prompt_cache_options"] == {"mode": "explicit"}
        window += caller.replayed(reply)


async def test_breakpoints_have_the_shape_that_openais_types_give(connect, server, foreign_step):
    await (await connect("openai:gpt-6.1-sol")).ask(Message("user", "hi"), *foreign_step("a"))
    _, frame, _, result, _ = server.body["input"]
    text = ResponseInputText.model_validate(frame["content"][0])
    output = TypeAdapter(ResponseFunctionCallOutputItem).validate_python(result["output"][0])
    assert text.prompt_cache_breakpoint.mode == output.prompt_cache_breakpoint.mode == "explicit"


@pytest.mark.parametrize("spec", ["openai:gpt-5.5", "openrouter:openai/gpt-oss-120b", "openai_compat:gpt-6-sol"])
async def test_other_models_get_no_breakpoints(spec, connect, server):
    await (await connect(spec)).ask()
    assert BREAKPOINT.encode() not in server.received[0].raw


@pytest.mark.parametrize("spec", ["claude:claude-sonnet-5", "openrouter:anthropic/claude-sonnet-5"])
async def test_claude_is_asked_to_stream_arguments(spec, connect, server):
    await (await connect(spec)).ask()
    assert [tool["eager_input_streaming"] for tool in server.body["tools"]] == [True]


@pytest.mark.parametrize(
    ("spec", "field"), [("anthropic_compat:big", "eager_input_streaming"), ("openai:gpt-6.1-sol", BREAKPOINT)]
)
async def test_a_field_that_a_gateway_rejects_is_left_out_from_then_on(spec, field, connect, server):
    server.rules.append(lambda body: f"{field}: Extra inputs are not permitted" if field in str(body) else None)
    caller = await connect(spec)
    await caller.ask()
    await caller.ask()
    assert len(server.received) == 3


@pytest.mark.parametrize(
    ("spec", "refusals"),
    [
        ("claude:claude-sonnet-5-5", 0),
        ("claude:claude-sonnet-5-6", 0),
        ("openrouter:anthropic/claude-sonnet-5.6", 0),
        ("anthropic_compat:an-alias", 1),
    ],
)
async def test_bound_thinking_does_not_cost_a_refusal_in_every_turn(spec, refusals, connect, server):
    server.rules.append(lambda body: BOUND if "signed-thought" in str(body) else None)
    caller, window = await connect(spec), []
    opaque = {"thinking": [THOUGHT], "reasoning_details": [THOUGHT]}
    for turn in "abc":
        step = Message("assistant", calls=(ToolCall(turn, "speak", "{}"),), origin=spec, opaque=opaque)
        window += [Message("user", "hi"), step, Message("tool", "done", call_id=turn)]
        await caller.ask(*window)
    assert len(server.received) == 3 + refusals


@pytest.mark.parametrize(
    ("spec", "field", "least"),
    [
        ("claude:claude-sonnet-5", "thinking", {"type": "disabled"}),
        ("claude:claude-sonnet-5-5", "thinking", {"type": "between_tools"}),
        ("claude:claude-sonnet-5-6", "output_config", {"effort": "low"}),
        ("openai:gpt-6.1-sol", "reasoning", {"effort": "low"}),
        ("openai:gpt-6.1-terra", "reasoning", {"effort": "none"}),
    ],
)
async def test_the_first_request_asks_for_the_least_thinking_that_the_model_takes(spec, field, least, connect, server):
    await (await connect(spec)).ask()
    assert server.body[field] == least
