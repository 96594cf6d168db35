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
    backup = await host.owner.backup()

    changes = {"persona.name": character.name, "attention.trigger_words": _calling_names(character.name)}
    if pronouns.strip():
        changes["persona.pronouns"] = pronouns
    await host.owner.save_prompt("soul", character.soul)
    await host.owner.save(changes)
    await save_lorebook(host, character.lorebook)

    folder = host.home / "cards" / f"card-{file_name(character.name)}"
    files = {**contents.pictures, "card.json": json.dumps(contents.card).encode()}
    await anyio.to_thread.run_sync(_write, folder, files)

    report = [
        f"The persona is now {character.name}, with {len(character.lorebook.entries)} entries of lore. Memory stays.",
        f"The card and its pictures are in {folder}. The earlier persona is in {backup}.",
    ]
    if character.left_out:
        report.append(f"Left out: {', '.join(character.left_out)}.")
    return report


async def save_lorebook(host: bea.Host, lorebook: Lorebook) -> None:
    query = "INSERT OR REPLACE INTO personas_lorebook VALUES (1, ?)"
    await host.storage.write(lambda db: db.execute(query, [json.dumps(attrs.asdict(lorebook))]))
    await host.record(bea.Event(LORE_CHANGED))


async def load_lorebook(host: bea.Host) -> Lorebook:
    row = await host.storage.read(lambda db: db.execute("SELECT book FROM personas_lorebook").fetchone())
    return cattrs.structure(json.loads(row[0]), Lorebook) if row else Lorebook()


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
        raise bea.BeaError(f"The card is in use, but {folder} cannot be written: {error.strerror}.") from None
