"""`bea update`: back up, try the new version beside the old one, and only then put it in its place."""

import os
import shlex
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import anyio
import click

import bea
from bea_setup.install.installer import find_uv, install_command, run
from bea_setup.install.origin import Origin, installed_own_packages

_UNCHANGED = "Nothing was changed."


@bea.with_host
async def update_prompts(host: bea.Host) -> None:
    for outcome in await host.owner.update_prompts():
        click.echo(outcome)


def update_everything(place: str | None) -> None:
    """Update her packages, and then let the new version merge its prompts."""
    if os.name == "nt" and Path(sys.argv[0]).stem == "bea":
        raise bea.BeaError(f'Windows cannot replace bea.exe while it runs. Run: "{sys.executable}" -m bea update')
    _update_packages(Origin.at(place))
    run([sys.executable, "-m", "bea", "update", "--prompts-only"], "She is updated, but her prompts are not.")
    click.echo("She is up to date.")


@bea.with_host
async def _update_packages(host: bea.Host, origin: Origin) -> None:
    with host.owner.keeping_stopped():
        backup = await host.owner.backup()
        click.echo(f"Backed up to {backup}.", err=True)
        await anyio.to_thread.run_sync(_try_and_install, origin, backup, host.home)


def _try_and_install(origin: Origin, backup: Path, home: Path) -> None:
    packages = installed_own_packages()
    folder = origin.folder
    git = ["git", "-C", str(folder)] if folder and (folder / ".git").exists() else None
    with tempfile.TemporaryDirectory(prefix="bea-update-", ignore_cleanup_errors=True) as scratch:
        newest = _fetch(git, Path(scratch, "source")) if git else Origin(origin.place)
        click.echo(f"Trying the newest version from {origin.place}…", err=True)
        _try(newest.requirements(packages), Path(scratch), backup)
    click.echo("Putting it in place…", err=True)
    if git:
        _finish_regardless([*git, "merge", "--ff-only", "@{upstream}"], home)
    install = install_command(*origin.requirements(packages))
    # Both installers would keep a package whose version number has not changed.
    if find_uv():
        install += [f"--reinstall-package={name}" for name in ("bea", *sorted(packages))]
    elif folder is None:
        install.append("--force-reinstall")
    _finish_regardless(install, home)


def _fetch(git: list[str], copy: Path) -> Origin:
    """The checkout itself stays as it is for now."""
    run([*git, "fetch"], f"Could not fetch. {_UNCHANGED}")
    cure = "Check out a branch that follows one upstream and has no commits of yours, or update by hand."
    run([*git, "merge-base", "--is-ancestor", "HEAD", "@{upstream}"], f"It cannot be fast-forwarded. {cure}")
    run([*git, "archive", "--output", f"{copy}.zip", "@{upstream}"], _UNCHANGED)
    with zipfile.ZipFile(f"{copy}.zip") as archive:
        archive.extractall(copy)
    return Origin(str(copy))


def _try(requirements: list[str], scratch: Path, backup: Path) -> None:
    """Install it apart, which also fills the installer's cache, and have it open a copy of her home."""
    packages, home = scratch / "packages", scratch / "home"
    run(install_command("--target", str(packages), *requirements), f"It could not be installed. {_UNCHANGED}")
    with zipfile.ZipFile(backup) as archive:
        archive.extractall(home)
    environment = os.environ | {"PYTHONPATH": str(packages), "BEA_HOME": str(home)}
    command = [sys.executable, "-S", "-P", "-m", "bea", "log", "--type", "nothing"]
    run(command, f"The new version does not start with her config and memory. {_UNCHANGED}", environment=environment)


def _finish_regardless(command: list[str], home: Path) -> None:
    """Detached, so that Ctrl-C, a closed terminal or a kill of this process cannot leave it half done."""
    log = home / "update.log"
    with log.open("w", encoding="utf-8") as output:
        output.write(f"If this was cut short, run it again:\n{shlex.join(command)}\n\n")
        output.flush()
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    if process.wait():
        raise bea.BeaError(f"The update stopped. {log} says why, and how to finish it.")
