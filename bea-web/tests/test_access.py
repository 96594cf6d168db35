import os
import re
import socket
import subprocess
import sys

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from bea.testing import harness, run_bea
from bea_web.access import passes

pytestmark = pytest.mark.anyio


async def test_only_health_and_the_sign_in_page_are_open(web):
    spec = await web.read("/openapi.json")
    routes = [(method, re.sub(r"\{\w+\}", "1", path)) for path, methods in spec["paths"].items() for method in methods]
    routes += [("get", path) for path in ("/openapi.json", "/schema/openapi.json", "/assets/a.js", "/nothing")]
    assert len(routes) > 50
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer"}):
        async with web.stranger(**headers) as stranger:
            statuses = {path: (await stranger.request(method, path)).status_code for method, path in routes}
            assert {path: status for path, status in statuses.items() if status != 401} == {"/health": 200}
            assert (await stranger.head("/health")).status_code == 200
            assert (await stranger.get("/")).headers["location"] == "/signin"
            assert "Token" in (await stranger.get("/signin")).text


async def test_the_link_signs_in_for_a_day_and_the_cookie_outlives_it(web):
    link = passes.sign_in_link(web.address, web.token, web.her.clock.now())
    async with web.stranger() as browser, web.stranger() as latecomer:
        cookie = (await browser.get(link)).headers["set-cookie"]
        assert "HttpOnly" in cookie
        assert web.token not in cookie + link
        await web.her.advance(25 * 3600)
        assert (await browser.get("/status")).status_code == 200
        assert "over a day old" in (await latecomer.get(link)).text
        assert (await latecomer.get("/status")).status_code == 401

        await latecomer.post("/signin", data={"token": f" {web.token}\n"})
        assert (await latecomer.get("/status")).status_code == 200
        await latecomer.post("/signout")
        assert (await latecomer.get("/status")).status_code == 401


@pytest.mark.parametrize("shown", ["", ".", "9999999999.", "9999999999.00", "é", "1.2.3"])
def test_a_pass_that_was_not_issued_is_refused(shown):
    assert not passes.admits("token", shown, 0)
    assert not passes.admits("token", passes.issue("another", 100), 0)
    assert not passes.admits("token", "9" + passes.issue("token", 100), 0)


async def test_no_other_site_can_drive_her(web):
    for headers in ({"Host": "other.example"}, {"Origin": "http://other.example"}, {"Origin": "null"}):
        refused = await web.post("/pause", headers=headers)
        assert refused.status_code == 403
        assert "BEA_ALLOWED_ORIGINS" in refused.json()["detail"]
    async with web.stranger() as browser:
        await browser.post("/signin", data={"token": web.token})
        assert (await browser.post("/pause", headers={"Origin": "http://127.0.0.1:1"})).status_code == 403
        assert (await browser.get("/history", headers={"Sec-Fetch-Site": "same-site"})).status_code == 401
        assert (await browser.get("/history", headers={"Sec-Fetch-Site": "same-origin"})).status_code == 200
    assert (await web.read("/status"))["state"] == "idle"


async def test_sockets_pass_the_same_door(web):
    for options in ({"additional_headers": {}}, {"origin": "http://other.example"}):
        with pytest.raises(InvalidStatus, match="403"):
            await web.socket("/events/socket", **options)
    async with web.socket("/events/socket", origin=web.address) as events:
        await web.post("/pause")
        assert '"pause"' in await events.recv()


async def test_allowed_origins_open_a_name_and_its_pages(serving):
    site = "https://bea.example.org"
    async with serving(environment={"BEA_ALLOWED_ORIGINS": "HTTPS://Bea.example.org:443/, http://b.example"}) as web:
        answer = await web.get("/status", headers={"Host": "bea.example.org", "Origin": site})
        assert (answer.status_code, answer.headers["access-control-allow-origin"]) == (200, site)
        async with web.stranger(Origin=site) as page:
            asked = await page.options("/chat", headers={"Access-Control-Request-Method": "POST"})
            assert "Authorization" in asked.headers["access-control-allow-headers"]
            assert (await page.get("/status")).status_code == 401
        refused = await web.patch("/settings", json={"skills.dashboard.allowed_origins": ["*"]})
        assert "name each site in full" in refused.json()["detail"]


async def test_the_dashboard_does_not_move_to_a_port_that_is_taken(web):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = await web.patch("/settings", json={"skills.dashboard.port": taken.getsockname()[1]})
    assert "is in use" in refused.json()["detail"]
    assert (await web.get("/config")).json()["skills"]["dashboard"]["port"] == 0


async def test_every_answer_has_the_policy_and_bodies_are_bounded(web):
    async def endless():
        for _ in range(20):
            yield b" " * 100_000

    answers = [
        await web.get("/status"),
        await web.get("/nothing"),
        await web.post("/note", content=b" " * 1_100_000),
        await web.post("/note", content=endless()),
        await web.post("/config", content=b'{"config": {"a": ' + b"[" * 100_000),
        await web.post("/chat", content=b"hello"),
    ]
    assert [answer.status_code for answer in answers] == [200, 404, 413, 413, 422, 422]
    assert all("default-src 'self'" in answer.headers["content-security-policy"] for answer in answers)


async def test_a_token_is_made_once_and_a_new_one_signs_everyone_out(tmp_path, capsys):
    async def link(her):
        printed = await her.until(lambda: re.search(r"http\S+token=\S+", capsys.readouterr().err))
        return printed[0]

    async with httpx.AsyncClient(trust_env=False) as client:
        async with harness("dashboard", config={"skills.dashboard.port": 0}, home=tmp_path) as her:
            assert (await client.get(await link(her))).status_code == 303
            token = her.host_of("dashboard").settings.token
        assert token in (tmp_path / ".env").read_text()
        assert token not in (tmp_path / "config.json").read_text()
        async with harness("dashboard", home=tmp_path) as her:
            old = httpx.URL(await link(her))
            assert her.host_of("dashboard").settings.token == token
            # The request that restarts the dashboard still gets its answer.
            change = {"skills.dashboard.token": ""}
            saved = await client.patch(old.join("/settings"), json=change, headers={"Authorization": f"Bearer {token}"})
            assert saved.status_code == 200
            assert (await client.get(old.copy_with(port=httpx.URL(await link(her)).port))).status_code == 401


def test_a_port_in_use_gets_a_plain_message(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run_bea(tmp_path, "--web", "--port", port, plugins="dashboard")
    assert done.returncode == 1
    assert f"Port {port} is in use" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_link_is_never_to_port_0(tmp_path):
    (tmp_path / "config.json").write_text('{"skills": {"dashboard": {"port": 0}}}')
    refused = run_bea(tmp_path, "dashboard", "link", plugins="dashboard")
    assert (refused.returncode, "--port" in refused.stderr) == (2, True)
    assert ":8123/signin" in run_bea(tmp_path, "dashboard", "link", "--port", 8123, plugins="dashboard").stdout


def test_bea_web_prints_a_link_serves_scripts_and_stops_cleanly(tmp_path, free_tcp_port):
    command = [sys.executable, "-m", "bea", "--web", "--port", "0"]
    environment = os.environ | {"BEA_HOME": str(tmp_path), "BEA_PLUGINS": "dashboard", "BEA_WEB_TOKEN": ""}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as bea:
        try:
            link = httpx.URL(next(line.strip() for line in bea.stderr if "/signin" in line))
            token = run_bea(tmp_path, "dashboard", "token", plugins="dashboard").stdout.strip()
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=link.join("/"), headers=headers, trust_env=False, timeout=30) as script:
                held = script.patch("/settings", json={"skills.dashboard.port": free_tcp_port}).json()
                assert (held["restart_required"], held["held"]) == (True, ["skills.dashboard.port"])
                assert script.post("/skills/stdio/toggle?enable=true").status_code == 422
                config = script.get("/config").json()
                assert config["openai_key"] == config["skills"]["providers"]["openai_key"] == ""
                saved = script.post("/config", json={"config": config | {"groq_key": "gsk-not-a-real-key"}}).json()
                assert saved["secrets_written_to_env"] == ["GROQ_API_KEY"]
                with script.stream("GET", "/events/stream") as stream:
                    bea.terminate()
                    stream.read()
            assert bea.wait(30) == 0
            assert bea.stderr.read() == ""
        finally:
            bea.kill()


async def test_the_doctor_warns_of_an_open_address_and_a_weak_token():
    config = {"skills.dashboard.enabled": False, "skills.dashboard.host": "0.0.0.0"}
    async with harness("dashboard", config=config, environment={"BEA_WEB_TOKEN": "short"}) as her:
        warnings = [each.text for each in await her.host.owner.check("dashboard") if each.level == "warning"]
    assert "beyond loopback" in warnings[0]
    assert "easy to guess" in warnings[1]
