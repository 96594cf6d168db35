"""`bea update`: back up, try the new version beside the old one, and only then put it in its place."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import click
import filelock

from bea._cli.install.installer import installer, run
from bea._cli.install.origin import Origin, installed_extras
from bea._contract.errors import BeaError
from bea._core.config.prompts import bring_up_to_date
from bea._core.config.store import ConfigStore
from bea._core.host.commands import Launch
from bea._core.upkeep.backups import make_backup

_UNCHANGED = "Nothing was changed."


@click.command()
@click.option("--from", "place", help="A git+ URL, or a folder of sources or wheels, if not where she came from.")
@click.option("--prompts-only", is_flag=True, help="Only merge this version's prompts with your edits.")
@click.pass_obj
def update(launch: Launch, place: str | None, prompts_only: bool) -> None:
    """Back up, and upgrade from wherever she was installed. Your plugins and prompt edits stay."""
    config = launch.config()
    if prompts_only:
        for outcome in bring_up_to_date(config.home):
            click.echo(outcome)
        return
    if os.name == "nt" and Path(sys.argv[0]).stem == "bea":
        raise BeaError(f'Windows cannot replace bea.exe while it runs. Run: "{sys.executable}" -m bea update')
    try:
        with config.home.lock("mind").acquire(timeout=0):
            _upgrade(config, Origin(place) if place else Origin.of_this_bea())
    except filelock.Timeout:
        raise BeaError("Bea is running. Stop her, then update.") from None
    run([sys.executable, "-m", "bea", "update", "--prompts-only"], "She is updated, but her prompts are not.")
    click.echo("She is up to date.")


def _upgrade(config: ConfigStore, origin: Origin) -> None:
    extras, folder = installed_extras(), origin.folder
    backup = make_backup(config, time.time()) if config.home.database.exists() else None
    click.echo(f"Backed up to {backup}." if backup else "There is nothing to back up yet.", err=True)
    git = ["git", "-C", str(folder)] if folder and (folder / ".git").exists() else None
    with tempfile.TemporaryDirectory(prefix="bea-update-", ignore_cleanup_errors=True) as scratch:
        newest = _fetch(git, Path(scratch, "source")) if git else Origin(origin.place)
        click.echo(f"Trying the newest version from {origin.place}…", err=True)
        _try(newest.requirements(extras), Path(scratch), backup)
    click.echo("Putting it in place…", err=True)
    if git:
        _finish_regardless([*git, "merge", "--ff-only", "@{upstream}"], config.home.path)
    install = installer("install", *origin.requirements(extras))
    # Both installers would keep a package whose version number has not changed.
    if install[0] == sys.executable:
        install += ["--force-reinstall"] * (folder is None)
    else:
        install += [
            f"--reinstall-package={name}" for name in ("bea", *(f"bea-{extra}" for extra in [*extras, "providers"]))
        ]
    _finish_regardless(install, config.home.path)


def _fetch(git: list[str], copy: Path) -> Origin:
    """The checkout itself stays as it is for now."""
    run([*git, "fetch"], f"Could not fetch. {_UNCHANGED}")
    cure = "Check out a branch that follows one upstream and has no commits of yours, or update by hand."
    run([*git, "merge-base", "--is-ancestor", "HEAD", "@{upstream}"], f"It cannot be fast-forwarded. {cure}")
    run([*git, "archive", "--output", f"{copy}.zip", "@{upstream}"], _UNCHANGED)
    with zipfile.ZipFile(f"{copy}.zip") as archive:
        archive.extractall(copy)
    return Origin(str(copy))


def _try(requirements: list[str], scratch: Path, backup: Path | None) -> None:
    """Install it apart, which also fills the installer's cache, and have it open a copy of her home."""
    packages, home = scratch / "packages", scratch / "home"
    run(installer("install", "--target", str(packages), *requirements), f"It could not be installed. {_UNCHANGED}")
    if backup:
        with zipfile.ZipFile(backup) as archive:
            archive.extractall(home)
    environment = os.environ | {"PYTHONPATH": str(packages), "BEA_HOME": str(home)}
    command = [sys.executable, "-S", "-P", "-m", "bea", "log", "--type", "nothing"]
    run(command, f"The new version does not start with her config and memory. {_UNCHANGED}", env=environment)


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
        raise BeaError(f"The update stopped. {log} says why, and how to finish it.")
