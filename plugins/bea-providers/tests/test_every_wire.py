"""What must hold for each provider, whatever protocol it speaks."""

import base64
import gc
import json
import logging
import threading
import weakref

import anyio
import pytest

import bea
from bea.llm import Message, ModelError

EVERY = [
    "openai:gpt-5",
    "openrouter:deepseek/deepseek-v4-flash",
    "groq:llama-3.3-70b-versatile",
    "google:gemini-3.8-flash",
    "claude:claude-sonnet-5",
    "openai_compat:big",
    "anthropic_compat:big",
    "local:studio",
    "ollama:qwen3:8b",
]
each_provider = pytest.mark.parametrize("spec", EVERY)
each_wire = pytest.mark.parametrize("spec", ["openai:gpt-5", "openai_compat:big", "claude:c", "ollama:q"])
PICTURE = bea.Image("image/png", b"\x89PNG not really")


@each_provider
async def test_a_call_is_streamed_and_replayed_with_the_briefing_last(spec, connect, server):
    caller = await connect(spec)
    hi = Message("user", "hi")
    reply = await caller.ask(hi)
    assert [(call.name, json.loads(call.arguments)) for call in reply.calls] == [("speak", {"message": "Hello."})]
    assert caller.streamed(0) == reply.calls[0].arguments
    await caller.ask(hi, *caller.replayed(reply))
    first, second = server.received
    assert caller.key in (first.headers.get("x-api-key") or first.headers["authorization"])
    last = (second.body.get("messages") or second.body["input"])[-1]
    assert last["role"] == "user"
    assert second.raw.rstrip(b'"}]').endswith(b"[RIGHT NOW] Noon")
    assert not {"temperature", "tool_choice"} & set(second.body)
    assert first.port == second.port, "the connection is kept"


@each_provider
async def test_other_providers_calls_get_valid_ids_and_lose_their_opaque_fields(spec, connect, server, foreign_step):
    caller = await connect(spec)
    steps = [*foreign_step("functions.speak:0", "x" * 90), *foreign_step("functions.speak:0")]
    await caller.ask(Message("user", "hi"), *steps)
    assert len(server.received) == 1
    assert b"theirs" not in server.received[0].raw
    assert server.received[0].raw.count(b"result functions.speak:0") == 2


@each_wire
async def test_a_server_that_repeats_its_ids_gets_unique_ones_back_in_a_stable_prefix(spec, connect, server):
    caller, window = await connect(spec), [Message("user", "hi")]
    for minute in range(4):
        window += caller.replayed(await caller.ask(*window, briefing=f"Minute {minute}"))
    sent = [r.raw.replace(b',"cache_control":{"type":"ephemeral"}', b"") for r in server.received]
    for earlier, later in zip(sent, sent[1:], strict=False):  # noqa: RUF007
        assert later.startswith(earlier[: earlier.rindex(b',{"')])
    assert sent[-1].count(b'"call_0"') == 2


@each_wire
async def test_images_are_sent_and_a_refusal_of_them_is_named(spec, connect, server):
    caller = await connect(spec)
    server.answers({"error": {"message": "No endpoints found that support image input"}}, 404)
    with pytest.raises(ModelError) as refusal:
        await caller.ask(Message("user", "look", (PICTURE,)))
    (received,) = server.received
    assert base64.b64encode(PICTURE.data) in received.raw
    assert refusal.value.fault == "no_images"


@each_wire
async def test_any_text_can_be_sent_and_a_chore_needs_no_tools(spec, connect, server):
    await (await connect(spec)).ask(Message("user", '"}]\u2028日本 %b \ud83d'), tools=(), briefing="")
    assert '"}]\u2028日本 %b ?' in str(server.body).replace("\\u2028", "\u2028")
    assert "tools" not in server.body


@each_wire
async def test_the_key_reaches_no_error_or_log(spec, connect, server, caplog):
    caplog.set_level(logging.DEBUG)
    caller = await connect(spec)
    server.answers({"error": {"message": f"Incorrect key: {caller.key}, or sk-test-****cdef."}}, 401)
    with pytest.raises(ModelError, match=r"Incorrect key.*Check \w+_API_KEY") as caught:
        await caller.ask()
    assert caught.value.fault == "key"
    assert "cdef" not in str(caught.value)
    assert caller.key not in caplog.text


@each_wire
@pytest.mark.parametrize("end", [[], [None]], ids=["closed", "cut"])
async def test_an_answer_with_no_end_is_an_outage_and_is_not_retried(spec, end, connect, server):
    caller = await connect(spec)
    server.streams({"choices": [{"delta": {"content": "Hel"}}]}, *end)
    with pytest.raises(ModelError, match="broke off") as caught:
        await caller.ask()
    assert (caught.value.fault, len(server.received)) == ("outage", 1)


@pytest.mark.parametrize("spec", ["openai_compat:big", "claude:c"])
async def test_silence_is_an_outage(spec, connect, server):
    caller, never = await connect(spec, silence_seconds=0.05), threading.Event()
    server.streams(never)
    with pytest.raises(ModelError, match=r"sent nothing for 0\.05 s"):
        await caller.ask()
    never.set()


@pytest.mark.parametrize("spec", ["openai_compat:big", "claude:c"])
async def test_a_cancelled_call_leaves_the_model_usable(spec, connect, server):
    caller, never = await connect(spec), threading.Event()
    server.streams(b": wait\n\n", never)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(caller.ask)
        while server.script:  # noqa: ASYNC110
            await anyio.sleep(0.005)
        tasks.cancel_scope.cancel()
    assert (await caller.ask()).calls
    never.set()


@each_wire
async def test_a_server_that_is_down_is_named(spec, connect, server):
    server.shutdown()
    server.server_close()

    async def call():
        await (await connect(spec)).ask()

    with pytest.raises(ModelError, match=rf"Cannot reach 127.0.0.1:{server.server_port}.*_base_url") as caught:
        await call()
    assert caught.value.fault == "outage"


async def test_encoded_messages_go_when_the_window_drops_them(connect):
    caller, message = await connect("openai_compat:big"), Message("user", "hi")
    await caller.ask(message)
    gone = weakref.ref(message)
    del message
    await caller.ask(Message("user", "later"))
    gc.collect()
    assert gone() is None
