"""The real command, against the loopback server."""

import json

from bea.testing import run_bea


def test_a_key_in_the_environment_is_enough(server, tmp_path):
    key = "sk-ant-0123456789abcdef"
    environment = {"ANTHROPIC_API_KEY": key, "ANTHROPIC_BASE_URL": server.url}
    done = run_bea(tmp_path, "ask", "hi", environment=environment)
    assert (done.returncode, done.stdout.strip()) == (0, "Hello."), done.stderr
    assert (server.body["model"], server.received[0].headers["x-api-key"]) == ("claude-sonnet-5", key)
    assert not any(key.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_a_pool_falls_back_and_replays_the_window_in_another_protocol(server, tmp_path):
    config = {
        "models": {"mind": ["openai_compat:big", "anthropic_compat:spare"], "reasoning": "off"},
        "openai_compat_base_url": f"{server.url}/v1",
        "anthropic_compat_base_url": server.url,
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert run_bea(tmp_path, "ask", "first words").stdout.strip() == "Hello."
    server.answers({"error": {"message": "Slow down"}}, 429, {"retry-after": "60"})
    done = run_bea(tmp_path, "ask", "and again")
    assert done.stdout.strip() == "Hello.", done.stderr
    assert [received.path for received in server.received] == [*["/v1/chat/completions"] * 2, "/v1/messages"]
    assert b"first words" in server.received[-1].raw
    assert b'"tool_result"' in server.received[-1].raw
