import json

import pytest

from bea.llm import Message, ModelError, Usage

A, B = '{"message": "one"}', '{"message": "two"}'
DONE = b"data: [DONE]\n\n"
SIGNED = {"google": {"thought_signature": "c2ln"}}


def piece(arguments=None, name=None, **fields):
    return {"function": {"name": name, "arguments": arguments}, **fields}


def delta(*pieces, finish=None, **fields):
    return {"choices": [{"delta": {"tool_calls": pieces, **fields}, "finish_reason": finish}]}


SHAPES = {
    "openai": [
        piece("", "speak", index=0, id="a"),
        piece(A[:5], index=0),
        piece(A[5:], index=0),
        piece(B, "speak", index=1, id="b"),
    ],
    "interleaved": [
        piece(A[:5], "speak", index=0, id="a"),
        piece(B[:5], "speak", index=1, id="b"),
        piece(A[5:], index=0),
        piece(B[5:], index=1),
    ],
    "whole, no index": [piece(A, "speak", id="a"), piece(B, "speak", id="b")],
    "pieces, no index": [piece(A[:5], "speak", id="a"), piece(A[5:]), piece("", "speak", id="b"), piece(B)],
    "one index": [piece(A, "speak", index=0, id="a"), piece(B, "speak", index=0, id="b")],
    "one index, empty ids": [piece(A, "speak", index=0, id=""), piece(B, "speak", index=0, id="")],
    "one id": [piece(A, "speak", index=0, id="a"), piece(B, "speak", index=1, id="a")],
    "names in pieces": [
        piece("", "sp", index=0, id="a"),
        piece("", "eak", index=0),
        piece(A, index=0),
        piece(B, "speak", index=1, id="b"),
    ],
    "everything repeated": [
        piece(A[:5], "speak", index=3, id="a"),
        piece(A[5:], "speak", index=3, id="a"),
        piece("", "speak", index=3, id="a"),
        piece(B, "speak", index=4, id="b"),
    ],
    "a new id each piece": [
        piece(A[:5], "speak", index=0, id="a"),
        piece(A[5:], index=0, id="x"),
        piece(B, "speak", index=1, id="b"),
    ],
    "objects": [piece(json.loads(A), "speak", id="a"), piece(json.loads(B), "speak", id="b")],
}


@pytest.mark.parametrize("shape", SHAPES)
async def test_each_call_comes_once_with_its_own_arguments(shape, connect, server):
    caller = await connect("openai_compat:big")
    server.streams(*map(delta, SHAPES[shape]), delta(finish="stop"), DONE)
    reply = await caller.ask()
    assert [(call.name, call.arguments) for call in reply.calls] == [("speak", A), ("speak", B)]
    assert all(call.id for call in reply.calls)
    assert (caller.streamed(0), caller.streamed(1)) == (A, B)


async def test_a_piece_is_handed_over_before_the_next_is_written(connect, server):
    caller = await connect("openai_compat:big", silence_seconds=10)
    server.streams(delta(piece(A[:5], "speak", id="a")), caller.heard, delta(piece(A[5:]), finish="stop"))
    assert (await caller.ask()).calls[0].arguments == A


async def test_broken_and_truncated_arguments_stay_as_written(connect, server):
    caller = await connect("openai_compat:big")
    server.streams(delta(piece("{'a'", "speak", id="a"), piece(A[:9], "speak", id="b"), finish="length"))
    reply = await caller.ask()
    assert ([call.arguments for call in reply.calls], reply.truncated) == (["{'a'", A[:9]], True)


async def test_a_stream_may_be_cut_anywhere_and_hold_comments(connect, server):
    caller, said = await connect("openrouter:x"), '{"message": "日本\u2028語\x85"}'
    event = json.dumps(delta(piece(said, "speak", id="a"), finish="stop"), ensure_ascii=False)
    raw = f"\ufeff: OPENROUTER PROCESSING\r\n\r\nevent: x\r\ndata:{event}".encode()
    server.streams(*(bytes([byte]) for byte in raw))
    assert (await caller.ask()).calls[0].arguments == said


async def test_a_bare_server_may_answer_plain_json_and_reject_options(connect, server):
    server.rules += [lambda body: "stream_options" in body and "Extra inputs are not permitted: stream_options"]
    caller = await connect("openai_compat:big", openai_compat_key="")
    for _ in range(2):
        server.answers({"choices": [{"message": {"content": "Hm.", "tool_calls": [piece(A, "speak")] * 2}}]})
        reply = await caller.ask()
        assert (reply.text, reply.usage, [call.arguments for call in reply.calls]) == ("Hm.", None, [A, A])
        assert reply.calls[0].id != reply.calls[1].id
    assert len(server.received) == 3, "what it rejects is remembered"


async def test_openais_variables_do_not_reach_other_servers(connect, server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: for-openai\nAuthorization: Bearer for-openai")
    await (await connect("openai_compat:big", openai_compat_key="")).ask()
    await (await connect("groq:x")).ask()
    assert "for-openai" not in str([received.headers for received in server.received])
    assert ["authorization" in received.headers for received in server.received] == [False, True]


async def test_a_recent_openai_model_gets_what_it_asks_for(connect, server):
    server.rules += [
        lambda body: "max_tokens" in body and "'max_tokens' is not supported. Use 'max_completion_tokens'.",
        lambda body: body.get("reasoning_effort") != "none" and "Function tools with reasoning_effort fail.",
    ]
    assert (await (await connect("openai_compat:gpt-5.6")).ask()).calls
    assert server.body["max_completion_tokens"] == 1024


async def test_an_option_is_not_given_up_for_an_error_that_it_did_not_cause(connect, server):
    caller = await connect("openrouter:x", reasoning="high")
    server.rules.append(lambda _: "I think that this model is unknown")
    with pytest.raises(ModelError, match="unknown"):
        await caller.ask()
    server.rules.clear()
    await caller.ask()
    assert server.body["reasoning"] == {"effort": "high"}


async def test_googles_signature_returns_on_its_call_and_thinking_is_counted(connect, server):
    caller = await connect("google:gemini-3.8-flash")
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 45}
    server.streams(
        delta(piece(A, "speak", id="a")),
        delta({"extra_content": SIGNED}),
        delta(piece(B, "speak", id="b"), finish="stop") | {"usage": usage},
    )
    reply = await caller.ask()
    assert reply.usage == Usage(10, 35)
    await caller.ask(Message("user", "hi"), *caller.replayed(reply))
    assert [call.get("extra_content") for call in server.body["messages"][2]["tool_calls"]] == [SIGNED, None]


async def test_openrouter_gets_whole_thoughts_back_and_cache_marks_for_claude(connect, server):
    caller, kind = (
        await connect("openrouter:anthropic/claude-sonnet-5"),
        {"type": "reasoning.text", "index": 0},
    )
    cached = {"cached_tokens": 60, "cache_write_tokens": 30}
    server.streams(
        *(delta(reasoning_details=[kind | part]) for part in ({"text": "a"}, {"text": "b"}, {"signature": "s"})),
        delta(piece(A, "speak", id="a"), finish="tool_calls"),
        {"choices": [], "usage": {"prompt_tokens": 100, "cost": 0.25, "prompt_tokens_details": cached}},
        DONE,
    )
    reply = await caller.ask()
    assert reply.usage == Usage(100, 0, 60, 30, 0.25)
    await caller.ask(Message("user", "hi"), *caller.replayed(reply))
    messages = server.body["messages"]
    assert messages[2]["reasoning_details"] == [kind | {"text": "ab", "signature": "s"}]
    assert ["cache_control" in str(message) for message in messages] == [True, True, False, True, False]


async def test_groq_counts_in_its_own_field_and_gets_no_reasoning_back(connect, server):
    caller = await connect("groq:openai/gpt-oss-20b")
    usage = {"x_groq": {"usage": {"prompt_tokens": 7, "completion_tokens": 2}}}
    server.streams(delta(piece(A, "speak", id="a"), reasoning_content="hm", finish="tool_calls") | usage)
    reply = await caller.ask()
    assert (reply.usage, reply.opaque) == (Usage(7, 2), None)
    assert (server.body["reasoning_effort"], server.body["max_completion_tokens"]) == ("low", 1024)
