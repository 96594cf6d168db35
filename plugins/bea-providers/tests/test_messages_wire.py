import pytest

import bea
from bea.llm import Message, ModelError, Usage

SAID = '{"message": "one"}'
USAGE = {"input_tokens": 5, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 95}


def start(index, **block):
    return {"type": "content_block_start", "index": index, "content_block": block}


def more(index, **delta):
    return {"type": "content_block_delta", "index": index, "delta": delta}


def stop(reason):
    return {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 30}}


def marked(body):
    blocks = [block for message in body["messages"] for block in message["content"]]
    return [block.get("text") or block["content"] for block in blocks if "cache_control" in block]


async def test_thinking_returns_untouched_and_cached_input_is_added_up(connect, server):
    caller = await connect("claude:claude-sonnet-5", reasoning="low")
    server.streams(
        b"event: message_start\n",
        {"type": "message_start", "message": {"usage": USAGE}},
        {"type": "ping"},
        start(0, type="thinking", thinking="", signature=""),
        more(0, type="thinking_delta", thinking="Hm"),
        more(0, type="signature_delta", signature="sig"),
        start(1, type="tool_use", id="toolu_1", name="speak", input={}),
        more(1, type="input_json_delta", partial_json=SAID[:4]),
        more(1, type="input_json_delta", partial_json=SAID[4:]),
        start(2, type="tool_use", id="toolu_2", name="wait", input={}),
        more(2, type="input_json_delta", partial_json=""),
        stop("tool_use"),
    )
    reply = await caller.ask()
    assert ([call.arguments for call in reply.calls], caller.streamed(0)) == ([SAID, "{}"], SAID)
    assert reply.usage == Usage(1000, 30, 900, 95)
    await caller.ask(Message("user", "hi"), *caller.replayed(reply))
    assert server.body["messages"][1]["content"][0] == {
        "type": "thinking",
        "thinking": "Hm",
        "signature": "sig",
    }
    assert (server.body["thinking"], server.body["output_config"]) == (
        {"type": "adaptive"},
        {"effort": "low"},
    )
    assert "authorization" not in server.received[0].headers


async def test_breakpoints_end_this_request_the_last_one_and_what_precedes_an_image(connect, server, foreign_step):
    caller = await connect("claude:claude-sonnet-5")
    look = Message("user", "look", (bea.Image("image/png", b"png"),))
    await caller.ask(Message("user", "old"), *foreign_step("a"), look, *foreign_step("b", "c"))
    assert "cache_control" in server.body["system"][0]
    assert marked(server.body) == ["result a", "look", "result c"]
    await caller.ask(Message("user", "Sum this up."), tools=(), briefing="")
    assert marked(server.body) == []


async def test_a_model_that_must_think_is_asked_for_the_least(connect, server):
    server.rules += [lambda body: body.get("thinking") == {"type": "disabled"} and "thinking cannot be disabled"]
    await (await connect("claude:x")).ask()
    assert server.body["output_config"] == {"effort": "low"}


async def test_a_compatible_server_may_answer_plain_json(connect, server):
    caller = await connect("anthropic_compat:big", anthropic_compat_base_url=f"{server.url}/anthropic")
    call = {"type": "tool_use", "id": "a", "name": "speak", "input": {"message": "one"}}
    server.answers({"type": "message", "content": [call], "stop_reason": "max_tokens"})
    reply = await caller.ask()
    assert (caller.streamed(0), reply.truncated, reply.usage) == (SAID, True, None)
    assert server.received[0].path == "/anthropic/v1/messages"
    assert "thinking" not in server.body


@pytest.mark.parametrize(
    ("event", "fault"),
    [({"type": "error", "error": {"type": "overloaded_error"}}, "outage"), (stop("refusal"), "refused")],
)
async def test_failures_inside_the_stream(event, fault, connect, server):
    server.streams(start(0, type="text", text="I"), event)
    with pytest.raises(ModelError) as caught:
        await (await connect("claude:x")).ask()
    assert caught.value.fault == fault
