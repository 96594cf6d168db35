"""Installing the headless body. The programs here are scripts, since the real npm takes a minute."""

import shutil
import sys

import pytest

from bea.testing import harness
from bea_minecraft.body import install
from bea_minecraft.skill import Minecraft

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The stand-ins are shell scripts.")


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a script on an otherwise empty PATH, for a sidecar as a wheel has it."""
    source = shutil.copytree(install.SOURCE, tmp_path / "wheel", ignore=shutil.ignore_patterns("node_modules"))
    monkeypatch.setattr(install, "SOURCE", source)
    monkeypatch.setenv("PATH", str(tmp_path))

    def write(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return write


@pytest.mark.parametrize(("version", "words"), [(None, "not on the PATH"), ("v18.19.0", "v18.19.0 is too old")])
async def test_no_fit_node_gets_the_cure(program, free_port, version, words):
    if version:
        program("node", f"echo {version}")
    async with harness(Minecraft, config={"skills.minecraft.server": f"127.0.0.1:{free_port}"}) as her:
        error = await her.until(lambda: her.status("minecraft").error)
    assert words in error
    assert "https://nodejs.org" in error


async def test_a_failed_install_is_explained_and_a_finished_one_is_kept(program, tmp_path):
    program("node", "echo v22.1.0")
    async with harness() as her:
        her.host.cache = tmp_path / "cache"
        program("npm", "echo 'npm error code ENOSPC'; exit 1")
        with pytest.raises(Exception, match=r"Check the network and the disk.*ENOSPC"):
            await install.install(her.host)
        program("npm", 'echo "$@" >> calls; echo npm http fetch GET 200')
        folder = await install.install(her.host)
        assert await install.install(her.host) == folder
        assert folder.is_relative_to(her.host.cache)
        assert (folder / "src/main.ts").exists()
        (call,) = (folder / "calls").read_text().splitlines()
        assert {"ci", "--ignore-scripts", "--omit=dev", "--omit=peer"} <= set(call.split())
        assert any("Installing her Minecraft body" in event.text for event in her.events)


async def test_npm_gets_its_own_settings_and_none_of_her_keys(program, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "her-own-key-0123")
    monkeypatch.setenv("npm_config_fund", "false")
    program("node", "echo v22.1.0")
    program("npm", 'echo "$OPENAI_API_KEY,$npm_config_fund" > seen')
    async with harness() as her:
        her.host.keep_secret("her-own-key-0123")
        her.host.cache = tmp_path / "cache"
        assert (await install.install(her.host) / "seen").read_text() == ",false\n"


async def test_a_body_that_cannot_start_says_why(program, free_port):
    (install.SOURCE / "node_modules").mkdir()
    program("node", """[ "$1" = --version ] && echo v22.1.0 || echo "Error: Cannot find module 'tsx/cjs'" >&2""")
    async with harness(Minecraft, config={"skills.minecraft.server": f"127.0.0.1:{free_port}"}) as her:
        await her.until(lambda: "Cannot find module" in her.status("minecraft").detail)
        assert "to install it anew" in her.status("minecraft").detail
