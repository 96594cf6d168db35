import pytest

from bea.llm import Message, ModelError, Usage

SAID = '{"message": "one"}'
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
CALL = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "speak", "arguments": SAID}
USAGE = {"input_tokens": 100, "output_tokens": 9, "input_tokens_details": {"cached_tokens": 64}}
EVENTS = [
    {"type": "response.created", "response": {"error": None, "output": []}},
    {"type": "response.output_item.done", "output_index": 0, "item": THOUGHT},
    {"type": "response.output_item.added", "output_index": 1, "item": CALL | {"arguments": ""}},
    {"type": "response.function_call_arguments.delta", "output_index": 1, "delta": SAID[:6]},
    {"type": "response.function_call_arguments.delta", "output_index": 1, "delta": SAID[6:]},
    {"type": "response.output_item.done", "output_index": 1, "item": CALL},
    {"type": "response.completed", "response": {"output": [THOUGHT, CALL], "usage": USAGE}},
]


async def test_reasoning_travels_with_the_window_and_nothing_is_stored(connect, server):
    caller = await connect("openai:gpt-5")
    server.streams(*EVENTS)
    reply = await caller.ask()
    assert [delta.arguments for delta in caller.deltas] == [SAID[:6], SAID[6:]]
    assert reply.usage == Usage(100, 9, 64)
    await caller.ask(Message("user", "hi"), *caller.replayed(reply))
    assert server.body["input"][2:4] == [THOUGHT, CALL]
    assert (server.body["store"], server.body["reasoning"]) == (False, {"effort": "minimal"})
    assert server.body["prompt_cache_key"] == server.received[0].body["prompt_cache_key"]


async def test_reasoning_sealed_under_another_key_is_dropped_for_good(connect, server):
    caller = await connect("openai:gpt-5")
    server.streams(*EVENTS)
    window = [Message("user", "hi"), *caller.replayed(await caller.ask())]
    server.answers({"error": {"message": "Could not be verified.", "code": "invalid_encrypted_content"}}, 400)
    await caller.ask(*window)
    await caller.ask(*window)
    assert [b"sealed" in r.raw or b"fc_1" in r.raw for r in server.received] == [False, True, False, False]


async def test_a_compatible_server_may_answer_plain_json(connect, server):
    caller = await connect("openai_compat:big", openai_compat_api="responses")
    text = {"type": "message", "content": [{"type": "output_text", "text": "Hm."}]}
    server.answers({"error": None, "output": [text, CALL], "incomplete_details": {"reason": "max_output_tokens"}})
    reply = await caller.ask()
    assert (reply.text, caller.streamed(0), reply.truncated) == ("Hm.", SAID, True)


@pytest.mark.parametrize(
    ("event", "fault"),
    [
        ({"type": "response.failed", "response": {"error": {"code": "server_error"}}}, "outage"),
        ({"type": "error", "code": "rate_limit_exceeded", "message": "Slow down."}, "rate_limit"),
        ({"type": "error", "error": {"code": "context_length_exceeded"}}, "overflow"),
    ],
)
async def test_failures_inside_the_stream(event, fault, connect, server):
    server.streams(EVENTS[0], event)
    with pytest.raises(ModelError) as caught:
        await (await connect("openai:gpt-5")).ask()
    assert caught.value.fault == fault


async def test_openais_address_may_name_a_server_with_chat_completions_alone(connect, server):
    caller = await connect("openai:gpt-5")
    server.streams(*EVENTS)
    window = [Message("user", "hi"), *caller.replayed(await caller.ask())]
    server.answers(b"Not found", 404)
    await caller.ask(*window)
    await caller.ask(*window)
    assert [received.path for received in server.received[1:]] == ["/v1/responses", *["/v1/chat/completions"] * 2]
    assert b"sealed" not in server.received[-1].raw
    assert server.body["messages"][2]["tool_calls"][0]["id"] == "call_1"
