"""Listing and downloading the files of a Hugging Face repository."""

import hashlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import anyio
import attrs
import httpx

import bea
from bea.llm import ModelError

_TIMEOUT = httpx.Timeout(300, connect=15)  # a mirror may fetch a whole file before it sends any
_CHUNK_BYTES = 1 << 20


@attrs.frozen
class HubFile:
    path: str
    size: int
    sha256: str
    """The hub gives it for large files only."""

    @property
    def name(self) -> str:
        return PurePosixPath(self.path.replace("\\", "/").replace(":", "/")).name


@attrs.frozen
class Repository:
    name: str
    _client: httpx.AsyncClient

    async def files(self) -> list[HubFile]:
        """The hub's first page, which holds a thousand."""
        response = await self._client.get(f"/api/models/{self.name}/tree/main", params={"recursive": "true"})
        response.raise_for_status()
        try:
            return [
                HubFile(entry["path"], entry["size"], entry.get("lfs", {}).get("oid", ""))
                for entry in response.json()
                if entry["type"] == "file"
            ]
        except (ValueError, KeyError, TypeError):
            where = response.url.host
            raise bea.BeaError(f"{where} is not a model hub. Check skills.local.hub_url.") from None

    async def download(self, file: HubFile, folder: Path, progress: Callable[[int], None]) -> None:
        """It goes on from whatever an earlier attempt left."""
        target = anyio.Path(folder / file.name)
        await target.touch()
        if (have := (await target.stat()).st_size) < file.size:
            url = f"/{self.name}/resolve/main/{quote(file.path)}"
            rest = {"Range": f"bytes={have}-", "Accept-Encoding": "identity"} if have else {}
            async with self._client.stream("GET", url, headers=rest) as response:
                response.raise_for_status()
                have = have if response.status_code == httpx.codes.PARTIAL_CONTENT else 0
                with await anyio.to_thread.run_sync(Path(target).open, "ab" if have else "wb") as stream:
                    async for chunk in response.aiter_bytes(_CHUNK_BYTES):
                        have += await anyio.to_thread.run_sync(stream.write, chunk)
                        if have > file.size:
                            break
                        progress(have)
        if have != file.size or (file.sha256 and file.sha256 != await _sha256(target)):
            await target.unlink()
            raise ModelError("outage", f"{file.name} arrived damaged. She will download it again.")


@asynccontextmanager
async def open_repository(name: str, url: str, token: str) -> AsyncIterator[Repository]:
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    client = await anyio.to_thread.run_sync(  # it reads the certificates
        lambda: httpx.AsyncClient(base_url=url, headers=headers, timeout=_TIMEOUT, follow_redirects=True)
    )
    try:
        async with client:
            yield Repository(name, client)
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        if status in (401, 403, 404):  # the hub does not tell a private repository from a missing one
            cure = "Check the name. A gated or private model needs HF_TOKEN."
            raise ModelError("refused", f"The hub does not give out {name} (HTTP {status}). {cure}") from None
        raise ModelError("outage", f"The hub answered HTTP {status} for {name}. She will try again.") from None
    except httpx.RequestError as error:
        cause = f"Could not download {name} from {client.base_url.host}: {str(error) or type(error).__name__}."
        cure = "Check the connection; the download goes on where it stopped."
        raise ModelError("outage", f"{cause} {cure}") from None


async def _sha256(file: anyio.Path) -> str:
    digest = hashlib.sha256()
    with await anyio.to_thread.run_sync(Path(file).open, "rb") as stream:
        while chunk := await anyio.to_thread.run_sync(stream.read, 16 * _CHUNK_BYTES):
            await anyio.to_thread.run_sync(digest.update, chunk)
    return digest.hexdigest()
