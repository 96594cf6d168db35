"""Noticing that bea.db is damaged before anything is written to it.

A check reads the whole file. So that a large home still starts at once, she notes the file's size and time at each
clean stop. A large file that still has them is checked after the start instead, while she runs.
"""

import logging
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote

from bea._core.config.home import Home, is_held, write_atomically
from bea._core.journal.database import damaged, translating

log = logging.getLogger("bea")
_SMALL_BYTES = 16_000_000
# The seal is a small file beside bea.db. It holds one of these, or the size and time at the last clean stop.
_IN_USE = "in use"
_SUSPECT = "suspect"


def check_before_opening(home: Home) -> None:
    """Raises DamagedError, and then has written nothing to the database."""
    path = home.database
    seal = _read_seal(home)
    has_backups = any(home.backups.glob("*.zip"))
    if not path.exists():
        if has_backups:
            raise damaged(path, "it is missing")
        _seal_path(home).unlink(missing_ok=True)  # deleting it is how one starts afresh
        return
    size = path.stat().st_size
    if size == 0:
        if seal or has_backups:
            raise damaged(path, "it is empty")
        return  # a first start that was cut short, or is under way
    if seal == _SUSPECT:
        check_file(path, thorough=True)
    elif size <= _SMALL_BYTES:
        check_file(path, may_be_new=not (seal or has_backups))
    elif seal != _fingerprint(path) and not is_held(home.lock("mind")):  # a running Bea has checked it
        log.warning("Checking %s (%.0f MB), which has changed since the last clean stop…", path, size / 1e6)
        check_file(path)


def check_file(path: Path, *, thorough: bool = False, may_be_new: bool = False) -> None:
    """Every page is read. With `thorough`, each index is also compared with its table."""
    with translating(path), closing(read_only(path)) as db:
        (verdict,) = db.execute("PRAGMA integrity_check(1)" if thorough else "PRAGMA quick_check(1)").fetchone()
        has_journal = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'events'").fetchone()
    if verdict != "ok":
        raise damaged(path, verdict.splitlines()[-1])
    if not (has_journal or may_be_new):
        raise damaged(path, "it holds no journal")


def read_only(path: Path) -> sqlite3.Connection:
    """Closing any other kind of connection would copy the write-ahead log into the file."""
    return sqlite3.connect(f"file:{quote(str(path))}?mode=ro", uri=True, timeout=30)


def note_in_use(home: Home) -> None:
    """From now on, an empty file is a loss and not a new home."""
    if _read_seal(home) in ("", _SUSPECT):
        _write_seal(home, _IN_USE)


def note_clean_stop(home: Home) -> None:
    with suppress(OSError):
        if _read_seal(home) != _SUSPECT:  # another process may have found damage meanwhile
            _write_seal(home, _fingerprint(home.database))


def note_damage(home: Home) -> None:
    _write_seal(home, _SUSPECT)


def note_restored(home: Home) -> None:
    _write_seal(home, _fingerprint(home.database))


def _fingerprint(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def _seal_path(home: Home) -> Path:
    return home.path / ".bea.db.seal"


def _read_seal(home: Home) -> str:
    try:
        return _seal_path(home).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def _write_seal(home: Home, seal: str) -> None:
    with suppress(OSError):  # on a full disk the next start only checks more
        if seal != _read_seal(home):
            write_atomically(_seal_path(home), seal)
