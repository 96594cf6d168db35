"""Where her state lives."""

import os
from pathlib import Path

import platformdirs
from attrs import frozen
from filelock import FileLock, Timeout

from bea._contract.errors import BeaError
from bea._contract.plumbing import writing_whole


@frozen
class Home:
    """The folder that BEA_HOME names, and the files in it."""

    path: Path

    @classmethod
    def from_environment(cls) -> "Home":
        path = os.environ.get("BEA_HOME") or platformdirs.user_data_path("bea", appauthor=False)
        return cls(Path(path).expanduser().absolute())

    @property
    def config(self) -> Path:
        return self.path / "config.json"

    @property
    def dotenv(self) -> Path:
        return self.path / ".env"

    @property
    def database(self) -> Path:
        return self.path / "bea.db"

    @property
    def prompts(self) -> Path:
        return self.path / "prompts"

    @property
    def backups(self) -> Path:
        return self.path / "backups"

    @property
    def forgotten(self) -> Path:
        return self.path / "forgotten.jsonl"

    @property
    def cache(self) -> Path:
        """For downloads. It is shared between homes."""
        return platformdirs.user_cache_path("bea", appauthor=False)

    def create(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise BeaError(f"Cannot make {self.path}: {error.strerror}. Set BEA_HOME to a folder of yours.") from None

    def save_secret(self, name: str, secret: str) -> None:
        path = self.path / "secrets" / name
        try:
            path.parent.mkdir(mode=0o700, exist_ok=True)
            write_atomically(path, secret)
        except OSError as error:
            raise BeaError(f"Cannot save {path}: {error.strerror}.") from None

    def load_secret(self, name: str) -> str:
        path = self.path / "secrets" / name
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def lock(self, name: str) -> FileLock:
        """The system drops it when the process dies, so a crash leaves no stale lock."""
        return FileLock(self.path / f".{name}.lock", thread_local=False)


def is_held(lock: FileLock) -> bool:
    try:
        with lock.acquire(timeout=0):
            return False
    except Timeout:
        return True


def write_atomically(path: Path, text: str) -> None:
    """A crash or a full disk leaves the old file whole."""
    with writing_whole(path) as draft:
        draft.write_text(text, encoding="utf-8")
