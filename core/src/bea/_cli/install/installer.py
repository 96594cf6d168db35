"""Running the installer that made this environment."""

import shutil
import subprocess
import sys
from importlib import metadata, util

from bea._contract.errors import BeaError


def installer(verb: str, *arguments: str) -> list[str]:
    uv = shutil.which("uv")
    has_pip = util.find_spec("pip") is not None
    made_by_uv = (metadata.distribution("bea").read_text("INSTALLER") or "").strip() == "uv"
    if uv and (made_by_uv or not has_pip):
        # With its workspace sources, uv would make every package from a folder editable.
        return [uv, "pip", verb, "--python", sys.executable, *["--no-sources"] * (verb == "install"), *arguments]
    if not has_pip:
        raise BeaError("This environment has no pip, and uv is not on the PATH. Install uv.")
    return [sys.executable, "-m", "pip", verb, *["--yes"] * (verb == "uninstall"), *arguments]


def run(command: list[str], failure: str, **options: object) -> None:
    """Its output is the progress that the owner sees."""
    try:
        code = subprocess.call(command, stdout=sys.stderr, **options)  # type: ignore[arg-type]
    except OSError as error:
        raise BeaError(f"Cannot run {command[0]}: {error.strerror}. {failure}") from None
    if code:
        raise BeaError(f"{failure} The lines above say why.")
