"""A copy of everyone's `/forget-me` choice outside bea.db, so that restoring an older backup does not undo it."""

import json
from pathlib import Path

import bea

_FILE = "discord-opt-outs.json"


def load(home: Path) -> dict[int, bool]:
    """Whether each user who ever chose is opted out now. It reads the disk."""
    path = home / _FILE
    if not path.exists():
        return {}
    try:
        return {int(user): bool(is_out) for user, is_out in json.loads(path.read_bytes()).items()}
    except (ValueError, AttributeError):
        cure = "Mend it, or delete it to go by the opt-outs in bea.db."
        raise bea.ConfigError(f"{path} is damaged. {cure}") from None


def save(home: Path, choices: dict[int, bool]) -> None:
    """It writes to the disk."""
    try:
        with bea.writing_whole(home / _FILE) as draft:
            draft.write_text(json.dumps(choices), encoding="utf-8")
    except OSError as error:
        raise bea.StorageError(f"Cannot write {home / _FILE}: {error.strerror}.") from None
