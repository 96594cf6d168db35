"""Two real programs, from their makers' packages. Each edits a file, is resumed after a restart, and is cancelled."""

import platform
import subprocess
import sys
from pathlib import Path

import pytest

CPU = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine())
PROGRAMS = {
    "claude-code": (f"@anthropic-ai/claude-code-linux-{CPU}@2.1.358", f"@anthropic-ai/claude-code-linux-{CPU}/claude"),
    "codex": ("@openai/codex@0.177.3", ".bin/codex"),
}


@pytest.mark.needs("npm", "unshare")
@pytest.mark.parametrize("backend", PROGRAMS)
def test_a_real_program_in_a_network_of_only_loopback(backend, tmp_path):
    package, program = PROGRAMS[backend]
    install = ["npm", "install", "--prefix", tmp_path, "--ignore-scripts", "--no-audit", "--no-fund", package]
    subprocess.run(install, check=True)
    scenario = [Path(__file__).with_name("real_program.py"), backend, tmp_path / "node_modules" / program]
    subprocess.run(["unshare", "--map-root-user", "--net", sys.executable, *scenario, tmp_path / "run"], check=True)
