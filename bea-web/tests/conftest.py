"""A real engine with the dashboard on a free loopback port, and an HTTP client that holds the token."""

import json
from contextlib import asynccontextmanager

import httpx
import pytest
from websockets.asyncio.client import connect

from bea.testing import harness

TOKEN = "a-token-for-the-tests-only"


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Web(httpx.AsyncClient):
    token = TOKEN

    def __init__(self, her, address):
        super().__init__(base_url=address, headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False, timeout=30)
        self.her, self.address = her, address

    def stranger(self, **headers):
        return httpx.AsyncClient(base_url=self.address, headers=headers, trust_env=False, timeout=30)

    def socket(self, path, **options):
        options.setdefault("additional_headers", {"Authorization": f"Bearer {TOKEN}"})
        return connect(self.address.replace("http", "ws") + path, proxy=None, **options)

    async def ok(self, method, path, body=None):
        response = await self.request(method, path, json=body)
        assert response.status_code == 200, response.text
        return response.json()

    async def read(self, path):
        return await self.ok("GET", path)

    @asynccontextmanager
    async def events(self, path, **headers):
        """The JSON of each server-sent event."""
        async with self.stream("GET", path, headers=headers) as response:
            assert response.headers["content-type"].startswith("text/event-stream")
            yield (json.loads(line[5:]) async for line in response.aiter_lines() if line.startswith("data:"))


@asynccontextmanager
async def _serving(*skills, config=None, environment=None, **more):
    config = {"skills.dashboard.port": 0, **(config or {})}
    environment = {"BEA_WEB_TOKEN": TOKEN, **(environment or {})}
    async with harness("dashboard", *skills, config=config, environment=environment, **more) as her:
        await her.until(lambda: all(skill.state in ("running", "failed", "off") for skill in her.host.owner.skills()))
        async with Web(her, (await her.host.call("web_address"))["dashboard"]) as web:
            yield web


@pytest.fixture(scope="session")
def serving():
    return _serving


@pytest.fixture
async def web():
    async with _serving("plan") as web:
        yield web
