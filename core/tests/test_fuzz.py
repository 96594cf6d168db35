"""Whatever one caller sends, the others' lines are stored and answered."""

import inspect
import json
from contextlib import suppress

import anyio
from fuzz_peer import beside_a_bystander, json_values, keys, numbers, quick, texts
from hypothesis import given
from hypothesis import strategies as st

import bea
from bea._contract.settings import settings_of
from bea._core.config.core import CoreSettings
from bea.llm import Usage
from bea.testing import ModelServer, harness, run_bea, speak

anything = texts | numbers | json_values | st.datetimes() | st.binary(max_size=4)
data = st.dictionaries(keys, anything, max_size=2)


def some(*names):
    return st.dictionaries(st.sampled_from(names), anything | data, max_size=2)


def perception(fields):
    return bea.Perception(**{"text": "bea?", "conversation": "test:odd"} | fields)


def event(fields):
    return bea.Event(**{"type": "odd.thing"} | fields)


def hold(host, fields):
    with host.holding(perception(fields)):
        pass


LINE = some(*inspect.signature(bea.Perception).parameters)
EVENT = some(*inspect.signature(bea.Event).parameters)
AUTHOR = some(*inspect.signature(bea.Author).parameters)
ODD = {"platform": "test", "id": "odd", "name": "odd"}
CALLS = [
    (lambda host, fields: host.perceive(perception(fields)), LINE),
    (lambda host, fields: host.perceive(perception({"author": bea.Author(**ODD | fields)})), AUTHOR),
    (hold, LINE),
    (lambda host, fields: host.record(event(fields)), EVENT),
    (lambda host, fields: host.publish(event(fields)), EVENT),
    (lambda host, text, key: host.notify(text, key=key), anything, anything),
    (lambda host, text, audience: host.post("test:odd", text, audience=audience), texts, anything),
    (lambda host, usage: host.record_spend("odd", Usage(**usage)), some("input_tokens", "cached_tokens", "usd")),
    (lambda host, text, room: host.say(text, room=room), texts, anything),
    (lambda host, text: host.edit("test:odd", "1", text), anything),
    (lambda host, minutes: host.owner.mute("test:odd", minutes), anything),
    (lambda host, note, minutes: host.owner.direct(note, minutes), texts, anything),
    (bea.Host.post, anything, anything),
    (bea.Host.retract, anything, anything),
    (bea.Host.status, anything),
    (bea.Host.progress, anything, numbers, numbers),
    (bea.Host.objection, anything),
    (bea.Host.keep_secret, anything),
    (bea.Host.check_budget, anything),
    (bea.Host.complete, anything, anything),
    (bea.Host.approve, anything),
    (bea.Host.call, anything),
    (bea.Host.parse, anything),
]


@quick
@given(st.tuples(*(st.tuples(*arguments) for _, *arguments in CALLS)))
def test_the_hosts_methods(all_arguments):
    async def run():
        async with harness() as her:
            await her.hear("one", "odd", "test:odd", id="1")
            async with beside_a_bystander(her):
                for (method, *_), arguments in zip(CALLS, all_arguments, strict=True):
                    with suppress(Exception):  # any refusal will do, as long as it goes to the caller
                        if inspect.isawaitable(result := method(her.host, *arguments)):
                            await result

    anyio.run(run)


# With these an owner may well mean to silence her.
SILENCING = ("models.", "budget.daily", "consciousness.", "attention.trigger", "persona.name", "guard.blocked")
PATHS = [setting.path for setting in settings_of(CoreSettings)]


@quick
@given(st.fixed_dictionaries(dict.fromkeys(PATHS, texts | numbers | json_values)))
def test_config(changes):
    async def run():
        async with harness() as her, beside_a_bystander(her):
            for path, value in changes.items():
                with suppress(bea.ConfigError):
                    if path.startswith(SILENCING):
                        her._engine.config.trial({path: value})
                    else:
                        await her.host.owner.save({path: value})

    anyio.run(run)


def test_stdio(tmp_path):
    fields = st.dictionaries(st.sampled_from(["id", "conversation", "private", "ts", "bot", "text"]), json_values)
    objects = fields.map(lambda odd: json.dumps({"text": "hm", "author": "odd"} | odd).encode())
    lines = []

    @quick
    @given(st.lists(objects | st.binary(max_size=20), min_size=10, max_size=10))
    def gather(batch):
        lines.extend(batch)

    gather()
    lines.insert(len(lines) // 2, b'{"id": "bystander", "text": "are you there?"}')
    with ModelServer(lambda body: speak("Here.")) as server:
        config = {"models": {"mind": ["openai_compat:big"]}, "openai_compat_base_url": server.url}
        (tmp_path / "config.json").write_text(json.dumps(config))
        done = run_bea(tmp_path, "--stdio", input=b"\n".join(lines))
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    assert {"type": "ack", "id": "bystander"} in events
    assert "Here." in [event.get("text") for event in events]
