import json
import os

import attrs
import pytest

import bea
from bea._core.config.describe import describe
from bea._core.config.discovery import Skill
from bea._core.config.home import Home
from bea._core.config.store import ConfigStore


@attrs.frozen
class RadioSettings:
    station: str = bea.setting("jazz", "What plays.", alias="radio_station", env="RADIO_STATION", flag="--station")
    token: str = bea.setting("", "The key.", alias="radio_token", env="RADIO_TOKEN", secret=True)

    def __attrs_post_init__(self):
        if self.station == "static":
            raise ValueError("static is no station")


class Radio:
    Settings = RadioSettings


@pytest.fixture
def load(tmp_path):
    def load(content=None, flags=None, **environment):
        if content is not None:
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            (tmp_path / "config.json").write_bytes(data)
        return ConfigStore(Home(tmp_path), [Skill("radio", Radio)], flags, environment)

    return load


def test_a_flag_beats_the_file_and_a_variable_beats_it_only_for_a_secret(load):
    file, variables = {"radio_station": "file", "radio_token": "file"}, {"RADIO_STATION": "env", "RADIO_TOKEN": "env"}
    assert load(file, **variables).current.skills["radio"] == RadioSettings("file", "env")
    assert load(file, {"skills.radio.station": "flag"}).current.skills["radio"] == RadioSettings("flag", "file")
    assert load({}, **variables).current.skills["radio"] == RadioSettings("env", "env")


def test_saving_moves_secrets_out_keeps_the_rest_and_ignores_the_mask(load, tmp_path):
    store = load({"radio_token": "tok#en 'one'", "_comment": "mine"}, {"language": "it"}, RADIO_STATION="env")
    (mask,) = [view.value for view in describe(store) if view.secret]
    store.save({"privacy": "shared", "skills.radio.token": mask})
    assert json.loads((tmp_path / "config.json").read_text()) == {"_comment": "mine", "privacy": "shared"}
    assert load().current.skills["radio"].token == "tok#en 'one'"
    assert "tok#en" not in mask + repr(store.current)


def test_a_bad_change_saves_nothing(load, tmp_path):
    with pytest.raises(bea.ConfigError, match="burst_steps"):
        load({}).save({"privacy": "strict", "consciousness.burst_steps": 0})
    assert (tmp_path / "config.json").read_text() == "{}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_a_windows_editor_loads(load, encoding):
    text = '\r\n{\r\n "Privacy": "Shared",\r\n "persona": {"name": "Zoë"}\r\n}\r\n\r\n'
    core = load(text.encode(encoding)).core
    assert (core.privacy, core.persona.name) == ("shared", "Zoë")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"privcy": "strict"}, "Did you mean privacy"),
        ({"attention": {"cooldown_second": 1}}, r"Did you mean attention\.cooldown_seconds"),
        ({"daily_usd": 1}, r"Did you mean budget\.daily_usd"),
        ({"privacy": "secret"}, 'privacy must be one of "shared", "strict", not "secret"'),
        (
            {"consciousness": {"context_max_tokens": 10}},
            "context_max_tokens must be a whole number from 4000 to 500000",
        ),
        ({"timezone": "Mars/Olympus"}, "timezone must be a name"),
        ({"models": {"mind": ["gpt-5"]}}, "write provider:model"),
        (b'{\n"soul_path": "C:\\Users\\me"}', r"config\.json, line 2.*twice"),
        (b'{\n"soul_path": "C:\\temp\\new.md"}', r"config\.json: soul_path has single backslashes.*twice"),
        (b'{"privacy": "strict" "language": "it"}', "line 1, column 22"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_mistake_gets_its_place_and_cure(load, content, message):
    with pytest.raises(bea.ConfigError, match=message):
        load(content)


async def test_edits_apply_without_a_restart_and_a_broken_file_keeps_the_last_good_settings(her):
    (her.home / "prompts" / "soul.md").write_bytes("\ufeffYou are {name}, a pirate.\r\n".encode())
    await her.advance(1)
    await her.hear("hi")
    assert her.model.last.startswith("You are Bea, a pirate.\n\n")
    (her.home / "config.json").write_text("{oops")
    await her.advance(1)
    await her.hear("hi")
    assert len(her.model.requests) == 2
    assert "last good settings" in (await her.journal("notice"))[0].text


def test_what_a_skill_that_a_flag_switched_on_refuses_is_not_saved(load, tmp_path):
    store = load({"skills": {"radio": {"enabled": False}}}, {"skills.radio.enabled": True})
    with pytest.raises(bea.ConfigError, match="static is no station"):
        store.save({"skills.radio.station": "static"})
    assert "static" not in (tmp_path / "config.json").read_text()


def test_a_wrong_value_for_a_skill_that_is_off_is_not_saved(load, tmp_path):
    with pytest.raises(bea.ConfigError, match="station must be text"):
        load({}).save({"skills.radio.station": ["jazz"]})
    assert (tmp_path / "config.json").read_text() == "{}"


@pytest.mark.parametrize("path", ["x" * 5000, "~nobody-of-that-name/soul.md"])
def test_a_path_that_the_system_refuses_is_named(tmp_path, path):
    if os.name == "nt":
        pytest.skip("Windows takes both for files that do not exist.")
    (tmp_path / "config.json").write_text(json.dumps({"soul_path": path}))
    with pytest.raises(bea.ConfigError, match="soul_path"):
        ConfigStore(Home(tmp_path), [], environment={})
