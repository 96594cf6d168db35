"""`bea backup`, `bea restore` and `bea forget`."""

import time
from pathlib import Path

import click

from bea._core.errors import BeaError
from bea._core.home import Home
from bea._core.host.commands import Launch, with_host
from bea._core.host.host import Host
from bea._core.upkeep.backups import restore_backup


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@with_host
async def backup(host: Host, file: Path | None) -> None:
    """Save her memory, config and prompts in one zip, and print its path. Secrets are left out."""
    click.echo("Backing up…", err=True)
    click.echo(await host.owner.backup(file))


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.pass_obj
def restore(launch: Launch, file: Path | None) -> None:
    """Bring back a backup, by default the newest. Whoever was forgotten since is forgotten again."""
    home = Home.from_environment()
    home.create()
    file = file or max(home.backups.glob("*.zip"), key=lambda path: path.stat().st_mtime, default=None)
    if file is None:
        raise BeaError(f"There is no backup in {home.backups}. Name the file to restore.")
    click.echo(f"Restoring {file}…", err=True)
    aside = restore_backup(home, launch.skills, file, time.time())
    click.echo(f"Restored. What it replaced is in {aside}; delete that when all is well.")


@click.command()
@click.argument("accounts", nargs=-1, required=True)
@with_host
async def forget(host: Host, accounts: tuple[str, ...]) -> None:
    """Remove people's lines, by platform:id, and what came of them."""
    click.echo(f"Forgotten: {await host.owner.forget(*accounts):,} events.")


COMMANDS = [backup, restore, forget]
