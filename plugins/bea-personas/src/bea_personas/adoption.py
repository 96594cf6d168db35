"""Making a card's character hers."""

import json
from pathlib import Path

import anyio
import attrs
import cattrs

import bea
from bea_personas.card import read_card
from bea_personas.containers import file_name, unpack
from bea_personas.lorebook import Lorebook

MIGRATIONS = ["CREATE TABLE personas_lorebook (id INTEGER PRIMARY KEY CHECK (id = 1), book TEXT NOT NULL);"]
LORE_CHANGED = "personas.lore_changed"


def user_name(host: bea.Host) -> str:
    name = host.config.persona.owner_name
    return "the user" if name in ("", "Owner") else name


async def adopt(host: bea.Host, file: bytes, pronouns: str = "") -> list[str]:
    """Returns what was done, for the owner."""
    contents = await anyio.to_thread.run_sync(unpack, file)
    character = await anyio.to_thread.run_sync(read_card, contents.card, user_name(host))
    before, folder = await host.owner.backup(), host.home / "cards" / f"card-{file_name(character.name)}"
    await host.owner.save_prompt("soul", character.soul)
    await host.owner.save(
        {"persona.name": character.name, "attention.trigger_words": _calling_names(character.name)}
        | ({"persona.pronouns": pronouns} if pronouns.strip() else {})
    )
    await save_lorebook(host, character.lorebook)
    await anyio.to_thread.run_sync(
        _write, folder, contents.pictures | {"card.json": json.dumps(contents.card).encode()}
    )
    return [
        f"She is now {character.name}, with {len(character.lorebook.entries)} entries of lore. Her memory stays.",
        f"The card and its pictures are in {folder}. Who she was before is in {before}.",
        *[f"Left out: {', '.join(character.left_out)}."] * bool(character.left_out),
    ]


async def save_lorebook(host: bea.Host, lorebook: Lorebook) -> None:
    query = "INSERT OR REPLACE INTO personas_lorebook VALUES (1, ?)"
    await host.storage.write(lambda db: db.execute(query, [json.dumps(attrs.asdict(lorebook))]))
    await host.record(bea.Event(LORE_CHANGED))


async def load_lorebook(host: bea.Host) -> Lorebook:
    books = await host.storage.read(
        lambda db: [
            cattrs.structure(json.loads(book), Lorebook) for _, book in db.execute("SELECT * FROM personas_lorebook")
        ]
    )
    return books[0] if books else Lorebook()


def _calling_names(name: str) -> list[str] | None:
    """Nobody calls "Captain Ada Vane" by all three words. None leaves it to `persona.name`."""
    words = [word for word in name.split() if len(word) > 3 and word.istitle()]
    return [name, *words] if " " in name and words else None


def _write(folder: Path, files: dict[str, bytes]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise bea.BeaError(f"She has the card, but {folder} cannot be written: {error.strerror}.") from None
