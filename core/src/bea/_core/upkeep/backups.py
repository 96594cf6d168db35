"""Backups: one zip with the database, the config without its secrets, and the prompts."""

import json
import os
import shutil
import tempfile
import zipfile
import zlib
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from bea._contract.errors import BeaError
from bea._core.config.home import Home
from bea._core.config.store import ConfigStore
from bea._core.journal.database import DamagedError, translating
from bea._core.upkeep.integrity import check_file, read_only

DATABASE = "bea.db"
TEXTS = ("config.json", "prompts/soul.md", "prompts/operating.md")
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError)  # the last: encrypted, or unknown


class BadBackupError(BeaError):
    """She could not start from this backup. An older one may do."""


def make_backup(config: ConfigStore, now: float, path: Path | None = None) -> Path:
    """It reads through a connection of its own, so she goes on meanwhile. A damaged database is never backed up."""
    home = config.home
    path = path or home.backups / f"bea-{stamp(now)}.zip"
    texts = (
        json.dumps(config.without_secrets(), indent=2, ensure_ascii=False),
        config.prompts.soul,
        config.prompts.manual,
    )
    check_file(home.database, thorough=True)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
            copy, draft = Path(folder, DATABASE), Path(folder, "backup.zip")
            with translating(home.database), closing(read_only(home.database)) as db:
                db.execute("VACUUM INTO ?", [str(copy)])
            with draft.open("wb") as file:
                with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                    archive.write(copy, DATABASE)
                    for name, text in zip(TEXTS, texts, strict=True):
                        archive.writestr(name, text + "\n")
                file.flush()
                os.fsync(file.fileno())  # before an older one is deleted in its favour
            draft.chmod(0o600)
            return draft.replace(path)
    except OSError as error:
        raise BeaError(f"Cannot write the backup {path}: {error.strerror}.") from None


def back_up_daily(config: ConfigStore, now: float) -> None:
    """Only the daily ones rotate, and a broken one goes before any whole one. Those that the owner asked for stay."""
    folder, kept = config.home.backups, config.core.upkeep.backups_kept
    today = folder / f"daily-{stamp(now)[:10]}.zip"
    if not kept or today.exists():
        return
    for abandoned in folder.glob(".draft-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    make_backup(config, now, today)
    if not _is_whole(today):
        today.unlink()
        raise BeaError(f"The backup {today} could not be read back. The disk may be failing.")
    earlier = [path for path in folder.glob("daily-*.zip") if path != today]
    if (excess := len(earlier) + 1 - kept) > 0:
        for old in sorted(earlier, key=lambda path: (_is_whole(path), path.name))[:excess]:
            old.unlink()


def newest_first(home: Home) -> list[Path]:
    return sorted(home.backups.glob("*.zip"), key=lambda path: (path.stat().st_mtime, path.name), reverse=True)


def newest_good_backup(home: Home) -> Path | None:
    for backup in newest_first(home):
        with suppress(BeaError, OSError), tempfile.TemporaryDirectory(dir=home.path) as folder:
            unpack(backup, Path(folder))
            return backup
    return None


def unpack(backup: Path, folder: Path) -> None:
    """Raises BadBackupError unless it has every file, and a sound database."""
    try:
        with zipfile.ZipFile(backup) as archive:
            if archive.getinfo(DATABASE).file_size > shutil.disk_usage(folder).free:
                raise BeaError(f"There is no room to unpack {backup}. Free some space.")
            archive.extractall(folder, [DATABASE, *TEXTS])
        check_file(folder / DATABASE, thorough=True)
    except (*_BROKEN_ZIP, DamagedError):
        raise BadBackupError(f"{backup} is damaged, or no backup of Bea's.") from None


def stamp(now: float) -> str:
    return f"{datetime.fromtimestamp(now, UTC):%Y-%m-%d-%H%M%S}"


def _is_whole(backup: Path) -> bool:
    try:
        with zipfile.ZipFile(backup) as archive:
            return archive.testzip() is None
    except (*_BROKEN_ZIP, OSError):
        return False
