"""Listing and downloading the files of a Hugging Face repository, through huggingface_hub.

Its `hf_hub_download`, which `host.download` uses, throws a stopped download away and checks no checksum. That will
do for small models. These have gigabytes, so its `http_get` is given a file of ours to go on with.
"""

import hashlib
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

import attrs
import httpx2
from anyio import from_thread, to_thread
from huggingface_hub import HfApi, RepoFile, constants, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers, silent_tqdm  # type: ignore[attr-defined]

import bea
from bea.llm import ModelError

_MOST_FILES = 1000
# Or the library calls huggingface.co even when a mirror is set. Another skill may have imported it already,
# so it is too late for the environment variable.
constants.HF_HUB_DISABLE_TELEMETRY = True


@attrs.frozen
class HubFile:
    """A file in a repository."""

    path: str
    size: int
    sha256: str
    """The hub gives it for large files only."""

    @property
    def name(self) -> str:
        """Its name in our folder, which on no system can lead out of it."""
        return PurePosixPath(self.path.replace("\\", "/").replace(":", "/")).name


@attrs.frozen
class Repository:
    """One model's repository on the hub, or on a mirror of it."""

    name: str
    _hub_url: str
    _token: str = attrs.field(repr=False)

    async def files(self) -> list[HubFile]:
        with self._explaining_failures():
            return await to_thread.run_sync(self._list, abandon_on_cancel=True)

    async def download(self, file: HubFile, folder: Path, progress: Callable[[int], None]) -> None:
        """Go on from whatever an earlier attempt left. `progress` hears how many bytes are there."""
        with self._explaining_failures():
            await to_thread.run_sync(self._fetch, file, folder / file.name, progress, abandon_on_cancel=True)

    def _list(self) -> list[HubFile]:
        entries = HfApi(self._hub_url, self._token or False).list_repo_tree(self.name, recursive=True)
        try:
            return [
                HubFile(entry.path, entry.size, entry.lfs.sha256 if entry.lfs else "")
                for entry in islice(entries, _MOST_FILES)
                if isinstance(entry, RepoFile)
            ]
        except HFValidationError:
            raise bea.BeaError(f"{self.name} cannot be the name of a repository. Check it.") from None
        except (ValueError, KeyError, TypeError):
            raise bea.BeaError(f"{self._host} is not a model hub. Check skills.local.hub_url.") from None

    def _fetch(self, file: HubFile, target: Path, progress: Callable[[int], None]) -> None:
        with _GrowingFile(target, file.size, progress) as download:
            if download.tell() < file.size:
                http_get(
                    hf_hub_url(self.name, file.path, endpoint=self._hub_url),
                    download,
                    resume_size=download.tell(),
                    headers=build_hf_headers(token=self._token or False),
                    tqdm_class=silent_tqdm,  # type: ignore[arg-type]
                )
        if target.stat().st_size != file.size or (file.sha256 and file.sha256 != _sha256(target)):
            target.unlink()
            raise ModelError("outage", f"{file.name} arrived damaged. It will be downloaded again.")

    @property
    def _host(self) -> str | None:
        return urlsplit(self._hub_url).hostname

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except HfHubHTTPError as error:
            status = error.response.status_code
            if status in (401, 403, 404):  # the hub does not tell a private repository from a missing one
                cure = "Check the name. A gated or private model needs HF_TOKEN."
                raise ModelError("refused", f"The hub does not give out {self.name} (HTTP {status}). {cure}") from None
            raise ModelError(
                "outage", f"The hub answered HTTP {status} for {self.name}. It will be tried again."
            ) from None
        except httpx2.RequestError as error:
            cause = f"Could not download {self.name} from {self._host}: {str(error) or type(error).__name__}."
            cure = "Check the connection; the download goes on where it stopped."
            raise ModelError("outage", f"{cause} {cure}") from None
        except OSError as error:
            if error.errno:  # the disk's, and not the library's complaint about a size
                raise
            raise ModelError("outage", f"A file of {self.name} arrived incomplete. It will be tried again.") from None


class _GrowingFile(io.BufferedWriter):
    """Appends a download, and tells the event loop how far it is. Once that is cancelled, it takes no more."""

    def __init__(self, path: Path, size: int, progress: Callable[[int], None]) -> None:
        super().__init__(io.FileIO(path, "ab"))
        self._path = path
        self._size = size
        self._progress = progress

    def write(self, chunk: Any, /) -> int:
        from_thread.check_cancelled()
        if self.tell() + len(chunk) > self._size:
            self.truncate(0)
            raise ModelError("outage", f"{self._path.name} is longer than the hub says. It will be downloaded again.")
        written = super().write(chunk)
        self.flush()  # nothing may be left to write after a cancellation, when another download has the file
        from_thread.run_sync(self._progress, self.tell())
        return written


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
