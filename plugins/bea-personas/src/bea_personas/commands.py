"""`bea import` and `bea lore`."""

from pathlib import Path
from typing import BinaryIO

import click

import bea
from bea_personas.adoption import adopt, load_lorebook, save_lorebook
from bea_personas.containers import MAX_FILE_BYTES
from bea_personas.lorebook import Lorebook


@click.group("import")
def import_() -> None:
    """Bring in a character card, or a ProjectBEA."""


@import_.command()
@click.argument("file", type=click.File("rb"))
@click.option("--pronouns", default="", help="Such as he/him. A card has no field for them.")
@bea.with_host
async def card(host: bea.Host, file: BinaryIO, pronouns: str) -> None:
    """Make her the character of a PNG, JSON or CHARX card. She is backed up first."""
    click.echo(bea.printable("\n".join(await adopt(host, file.read(MAX_FILE_BYTES + 1), pronouns))))


@import_.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@bea.with_host
async def projectbea(host: bea.Host, folder: Path) -> None:
    """Bring over its config, soul, pictures and memory. It can be run again."""
    from bea_personas.projectbea import bring_over

    async for line in bring_over(host, folder):
        click.echo(bea.printable(host.redact(line)))


@click.command()
@click.option("--clear", is_flag=True, help="Remove it all.")
@bea.with_host
async def lore(host: bea.Host, clear: bool) -> None:
    """Print the lore that came with her card."""
    if clear:
        await save_lorebook(host, Lorebook())
    entries = (await load_lorebook(host)).entries
    lines = [
        f"{'always' if entry.constant else ', '.join(entry.keys)}: {bea.quote(entry.content)}" for entry in entries
    ]
    click.echo(bea.printable("\n".join(lines)) or "There is no lore.")
