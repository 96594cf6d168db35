import json

import pytest

from bea.llm import Message, ModelError, ModelInfo, Usage
from bea_providers import local


@pytest.mark.parametrize(("wanted", "trained", "sent"), [(0, 40960, 16384), (32000, 40960, 32000), (0, 8192, 8192)])
async def test_ollama_is_given_the_context_that_the_window_is_sized_to(wanted, trained, sent, connect, server):
    server.is_ollama(trained)
    caller = await connect("ollama:qwen3:8b", local_context_tokens=wanted)
    reply = await caller.ask(Message("user", "word " * 8000))
    await caller.ask(Message("user", "hi"), *caller.replayed(reply))
    assert caller.info == ModelInfo(sent, images=False)
    assert server.received[0].path == "/api/chat"
    assert (server.body["options"]["num_ctx"], server.body["truncate"], server.body["think"]) == (
        sent,
        False,
        False,
    )
    assert server.body["messages"][3]["tool_name"] == "speak"
    assert caller.model.price(Usage(1000, 1000)) == 0


@pytest.mark.parametrize(("settings", "sent"), [({}, "240m"), ({"local_keep_loaded_minutes": 0}, None)])
async def test_ollama_is_asked_to_keep_the_model_loaded(settings, sent, connect, server):
    await (await connect("ollama:q", **settings)).ask()
    assert server.body.get("keep_alive") == sent


async def test_ollama_is_recognised_under_openai_compat_too(connect, server, monkeypatch):
    monkeypatch.setattr(local, "OLLAMA_PORT", server.server_port)
    server.is_ollama(capabilities=["tools", "vision"])
    caller = await connect("openai_compat:gemma")
    await caller.ask()
    assert (server.received[0].path, caller.info.images, "think" in server.body) == ("/api/chat", True, False)


async def test_a_model_that_was_not_pulled_names_the_command(connect, server):
    server.is_ollama()
    server.shows("/api/show", {"error": "model 'qwen9' not found"}, 404)
    with pytest.raises(ModelError, match="ollama pull qwen9"):
        await connect("ollama:qwen9")


async def test_ollamas_counts_and_late_failures(connect, server):
    caller, text = await connect("ollama:q"), b'{"message": {"content": "Hm."}, "done": false}\n'
    server.streams(
        text,
        b'{"done": true, "done_reason": "length", "prompt_eval_count": 8, "eval_count": 2}\n',
        media_type="application/x-ndjson",
    )
    reply = await caller.ask()
    assert (reply.text, reply.truncated, reply.usage) == ("Hm.", True, Usage(8, 2))
    server.streams(text, b'{"error": "the runner stopped"}\n', media_type="application/x-ndjson")
    with pytest.raises(ModelError, match="runner stopped"):
        await caller.ask()


async def test_lm_studio_is_kept_to_the_context_that_it_loaded(connect, server):
    server.shows("/api/version", {"error": "Unexpected endpoint or method. Returning 200 anyway"})
    server.shows("/api/v0/models/qwen/qwen3", {"type": "llm", "loaded_context_length": 4096})
    caller = await connect("local:qwen/qwen3", local_base_url=server.url, local_context_tokens=32000)
    await caller.ask()
    assert (caller.info, server.received[0].path) == (ModelInfo(4096, images=False), "/v1/chat/completions")


@pytest.mark.parametrize("provider", ["openai_compat", "local"])
@pytest.mark.parametrize(
    ("billions", "template_calls_tools", "plain_chat"), [(3, True, True), (12, False, True), (12, True, False)]
)
async def test_llama_cpp_tells_which_shape_its_model_needs(
    provider, billions, template_calls_tools, plain_chat, connect, server
):
    capabilities = {"supports_tool_calls": template_calls_tools}
    server.shows("/props", {"default_generation_settings": {"n_ctx": 8192}, "chat_template_caps": capabilities})
    server.shows("/v1/models", {"data": [{"meta": {"n_params": billions * 10**9}}]})
    caller = await connect(f"{provider}:any", **{f"{provider}_base_url": server.url})
    await caller.ask()
    assert caller.info == ModelInfo(8192, plain_chat=plain_chat)
    assert server.body["chat_template_kwargs"] == {"enable_thinking": False}


async def test_an_ollama_model_without_tools_gets_plain_chat(connect, server):
    server.is_ollama(capabilities=["completion"])
    assert (await connect("ollama:gemma3")).info.plain_chat


@pytest.mark.parametrize(
    ("status", "message", "fault"),
    [
        (400, "library/gemma3:4b does not support tools", "no_tools"),
        (500, "tools param requires --jinja flag", "no_tools"),
        (404, "No endpoints found that support tool use.", "no_tools"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice to be set', "no_tools"),
        (400, "Unrecognized request argument supplied: tools", "no_tools"),
        (400, "Tools are not supported by this model", "no_tools"),
        (400, "Unknown parameter: 'tools[0].strict'", "refused"),
    ],
)
async def test_a_refusal_of_tools_is_told_from_other_refusals(status, message, fault, connect, server):
    caller = await connect("openai_compat:any")
    server.script.append((status, [json.dumps({"error": {"message": message}}).encode()]))
    with pytest.raises(ModelError) as raised:
        await caller.ask()
    assert raised.value.fault == fault
