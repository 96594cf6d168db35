"""Generated requests against the OpenAPI spec: no server error, and each answer as the spec says."""

import anyio
import hypothesis
import pytest
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

import bea

pytestmark = pytest.mark.anyio
ENDLESS = "/events/stream"
CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]


def try_every_operation(spec, address, headers):
    config = schemathesis.Config.from_dict({"generation": {"mode": "all"}})
    tried = 0
    for operation in (each.ok() for each in schemathesis.openapi.from_dict(spec, config=config).get_all_operations()):
        modes = [operation.as_strategy(generation_mode=schemathesis.GenerationMode.POSITIVE)]
        if operation.body or operation.query:
            modes.append(operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE))

        @hypothesis.settings(
            max_examples=12,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(hypothesis.strategies.one_of(modes))
        def attempt(case):
            hypothesis.assume("dashboard" not in (case.path_parameters or {}).values())  # it would switch itself off
            case.call_and_validate(base_url=address, headers=headers, checks=CHECKS, timeout=60)

        if operation.path != ENDLESS:
            attempt()
            tried += 1
    return tried


async def test_the_api_keeps_to_its_spec(serving, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    skills = ("plan", "memory", "social_memory", "dream")
    async with serving(*skills, config={"skills.memory.embedding_model": "none"}, clock=bea.Clock()) as web:
        await web.her.hear("hello bea", "ana")
        spec, headers = await web.read("/openapi.json"), {"Authorization": web.headers["Authorization"]}
        assert await anyio.to_thread.run_sync(try_every_operation, spec, web.address, headers) > 50
