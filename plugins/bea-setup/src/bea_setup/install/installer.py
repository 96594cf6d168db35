"""Running the installer that made this environment: uv or pip."""

import shutil
import subprocess
import sys
from collections.abc import Mapping
from importlib import metadata, util

import bea


def find_uv() -> str | None:
    """Return uv's path if it is the installer to use, and None for pip."""
    uv = shutil.which("uv")
    has_pip = util.find_spec("pip") is not None
    made_by_uv = (metadata.distribution("bea").read_text("INSTALLER") or "").strip() == "uv"
    if not (uv or has_pip):
        raise bea.BeaError("This environment has no pip, and uv is not on the PATH. Install uv.")
    return uv if made_by_uv or not has_pip else None


def install_command(*arguments: str) -> list[str]:
    if uv := find_uv():
        # With its workspace sources, uv would make every package from a folder editable.
        return [uv, "pip", "install", "--python", sys.executable, "--no-sources", *arguments]
    return [sys.executable, "-m", "pip", "install", *arguments]


def uninstall_command(*packages: str) -> list[str]:
    if uv := find_uv():
        return [uv, "pip", "uninstall", "--python", sys.executable, *packages]
    return [sys.executable, "-m", "pip", "uninstall", "--yes", *packages]


def run(command: list[str], failure: str, *, environment: Mapping[str, str] | None = None) -> None:
    """Its output is the progress that the owner sees. If it fails, `failure` is the error's message."""
    try:
        code = subprocess.call(command, stdout=sys.stderr, env=environment)
    except OSError as error:
        raise bea.BeaError(f"Cannot run {command[0]}: {error.strerror}. {failure}") from None
    if code:
        raise bea.BeaError(f"{failure} The lines above say why.")
