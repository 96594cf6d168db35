"""Lets any test import a package's stand-ins for outside services, the modules named `*_peer`."""

import os
import shutil
import socket
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent
sys.path += sorted({str(peer.parent) for up in ("*", "plugins/*") for peer in ROOT.glob(f"{up}/tests/*_peer.py")})


@pytest.fixture
def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "needs(*programs): skip without these system programs, but never in CI")


def pytest_runtest_setup(item: pytest.Item) -> None:
    path = os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])
    programs = (program for marker in item.iter_markers("needs") for program in marker.args)
    if missing := [program for program in programs if not shutil.which(program, path=path)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"It needs {', '.join(missing)}.")
