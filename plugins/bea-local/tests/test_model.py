"""Real llama.cpp, on a model that knows nothing."""

import json
import subprocess
import sys

import anyio
import attrs
import httpx
import pytest

import bea
from bea.llm import Message, ModelError, Request
from bea_local.llama import Llama
from bea_local.model import EmbeddedModel
from bea_local.settings import LocalSettings
from bea_local.writer import Writer

RECAP = Request("Sum up.", (Message("user", "A long day."),), max_tokens=20)


async def ignore(delta):
    pass


@pytest.fixture
async def llama(tiny_gguf):
    loaded = await anyio.to_thread.run_sync(Llama, tiny_gguf, 12_000, 1)
    yield loaded
    await loaded.close()


@pytest.fixture
async def request_(her):
    await her.hear("bea, hello", "ana")
    return attrs.evolve(her.model.requests[0], system="You are Bea.", max_tokens=1000)


async def test_a_small_model_s_answer_is_whole_however_long_it_rambles(llama, her, request_):
    deltas = []

    async def keep(delta):
        deltas.append(delta.arguments)

    reply = await Writer(llama, her.host).complete(attrs.evolve(request_, max_tokens=30), keep)
    (sent,) = reply.calls
    assert (sent.name, json.loads(sent.arguments)["conversation"]) == ("send_message", "test:lobby")
    assert len(deltas) > 1
    assert "".join(deltas) == sent.arguments
    assert not reply.truncated


async def test_a_larger_model_reads_ahead_and_reports_a_cut_off_call(llama, her, request_):
    llama.small, writer = False, Writer(llama, her.host)
    await writer.warm(attrs.evolve(request_, briefing="", answer_by={}))
    only_send = tuple(tool for tool in request_.tools if tool.name == "send_message")
    reply = await writer.complete(attrs.evolve(request_, tools=only_send, max_tokens=16), ignore)
    assert reply.truncated
    assert [call.name for call in reply.calls] == ["send_message"]
    assert reply.usage.output_tokens == 16
    assert 0 < reply.usage.cached_tokens < reply.usage.input_tokens


async def test_a_recap_is_plain_text_and_gives_way_to_a_turn(llama, her, request_):
    writer, replies = Writer(llama, her.host), []

    async def ask(request):
        replies.append(await writer.complete(request, ignore))

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(ask, RECAP)
        for _ in range(5):  # until it has begun
            await anyio.lowlevel.checkpoint()
        tasks.start_soon(ask, request_)
    assert [(bool(reply.calls), bool(reply.text)) for reply in replies] == [(True, False), (False, True)]


async def test_cancelling_stops_the_reply_and_the_next_one_works(llama, her, request_):
    writer = Writer(llama, her.host)
    with anyio.CancelScope() as scope:

        async def stop(delta):
            scope.cancel()

        await writer.complete(request_, stop)
    assert scope.cancelled_caught
    assert (await writer.complete(request_, ignore)).calls


async def test_too_long_a_request_is_an_overflow(llama, her):
    with pytest.raises(ModelError) as raised:
        await Writer(llama, her.host).complete(Request("word " * 5000, ()), ignore)
    assert raised.value.fault == "overflow"


async def test_the_port_gives_nothing_away(llama, tiny_gguf):
    async with httpx.AsyncClient(base_url=llama.address, trust_env=False) as client:
        assert client.base_url.host == "127.0.0.1"
        assert (await client.post("/completion", json={"prompt": "hi"})).status_code == 401
        for path in ("/", "/slots", "/props"):
            assert (await client.get(path)).status_code in (401, 404)
        models = await client.get("/v1/models", headers={"Origin": "https://example.org"})
        assert tiny_gguf.name not in models.text
        assert models.headers.get("access-control-allow-origin") not in ("*", "https://example.org")


@pytest.mark.parametrize(("kept", "message"), [(0, "not a GGUF model"), (20_000, "could not load")])
async def test_a_bad_file_is_explained_and_llama_cpp_prints_nothing(her, tiny_gguf, tmp_path, capfd, kept, message):
    (tmp_path / "bad.gguf").write_bytes(tiny_gguf.read_bytes()[:kept])
    with pytest.raises(bea.BeaError, match=message):
        await EmbeddedModel(str(tmp_path / "bad.gguf"), LocalSettings(), her.host).prepare()
    assert tuple(capfd.readouterr()) == ("", "")


def test_an_owner_with_a_key_loads_nothing():
    script = """
import sys, bea_local
skill = bea_local.Local(bea_local.Local.Settings(), None)
skill.models()[0].open("")
print(*{"xllamacpp", "numpy", "gguf"} & set(sys.modules), end="")
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b""
