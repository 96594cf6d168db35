"""A few turns through llama.cpp's server and Ollama, with the smallest model that chats. It is downloaded once."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress

import anyio
import httpx
import pytest

from bea.testing import Process, harness, run_bea
from bea_local.files.store import Store
from bea_local.settings import LocalSettings
from bea_setup.local_servers import models_that_call_tools

pytestmark = pytest.mark.timeout(600)
CHATML = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"


@pytest.fixture(scope="module")
def gguf():
    async def fetch():
        async with harness() as her:
            return await Store(LocalSettings(), her.host).gguf("HuggingFaceTB/SmolLM2-135M-Instruct")

    return anyio.run(fetch)


@contextmanager
def running(command, ready_url, environment=None):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([shutil.which(command[0]), *command[1:]], env=environment, **quiet) as server:
        try:
            while server.poll() is None:
                with suppress(httpx.HTTPError):
                    httpx.get(ready_url, trust_env=False).raise_for_status()
                    break
                time.sleep(0.2)
            yield
        finally:
            server.terminate()


def converse(home, config):
    """The model is too small to be right. What counts is that each line gets words of its own, where it was said."""
    home.mkdir()
    (home / "config.json").write_text(json.dumps(config))
    with Process(home) as her:
        her.tell("Hello! How are you?")
        spoken = her.expect("speak", timeout=180)["text"]
        her.expect("turn", timeout=180)
        her.tell("bea, name a fruit", author="ana", conversation="stdio:lobby")
        written = her.expect("message", timeout=180)
        assert her.finish() == 0
    assert written["conversation"] == "stdio:lobby"
    for words in (spoken, written["text"]):
        assert words.strip()
        assert "[" not in words
    events = [json.loads(line) for line in run_bea(home, "log", "--json").stdout.splitlines()]
    assert [event["data"]["outcome"] for event in events if event["type"] == "turn"] == ["answered", "answered"]
    assert [event for event in events if event["type"] == "failure"] == []
    assert len([event for event in events if event["type"] == "cost"]) == 2  # the shape was known, not found by trial


@pytest.mark.needs("llama-server")
def test_she_talks_through_llama_cpp(gguf, free_port, tmp_path):
    address = f"http://127.0.0.1:{free_port}"
    options = ["--model", str(gguf), "--port", str(free_port), "--ctx-size", "4096", "--threads", "1", "--jinja"]
    with running(["llama-server", *options], f"{address}/health"):
        converse(tmp_path / "home", {"models": {"mind": ["openai_compat:"]}, "openai_compat_base_url": f"{address}/v1"})


@pytest.mark.needs("ollama")
def test_she_talks_through_ollama_and_is_offered_only_a_model_that_calls_tools(gguf, free_port, tmp_path):
    address = f"http://127.0.0.1:{free_port}"
    environment = os.environ | {"OLLAMA_HOST": address, "HOME": str(tmp_path), "OLLAMA_NO_CLOUD": "1"}
    with running(["ollama", "serve"], f"{address}/api/version", environment):
        for name, tools in (("tiny", ""), ("handy", "{{ if .Tools }}{{ .Tools }}{{ end }}")):
            modelfile = f'FROM "{gguf}"\nTEMPLATE """{tools}{CHATML}"""\nPARAMETER num_thread 1\n'
            (tmp_path / "Modelfile").write_text(modelfile)
            create = [shutil.which("ollama"), "create", name]
            subprocess.run(create, cwd=tmp_path, env=environment, check=True, capture_output=True)
        assert anyio.run(models_that_call_tools, [f"{address}/v1"]) == {"local:handy:latest": f"{address}/v1"}
        converse(tmp_path / "home", {"models": {"mind": ["local:tiny"]}, "local_base_url": f"{address}/v1"})
