"""The cache of models. A model's folder appears whole or not at all, and one process makes it."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import anyio
import attrs
import filelock
from anyio import from_thread, to_thread

import bea
from bea.llm import ModelError
from bea_local.files.convert import convert, read_description
from bea_local.files.hub import HubFile, Repository
from bea_local.files.names import DESCRIPTION, HubName, folder_for, resolve
from bea_local.progress import in_words, showing
from bea_local.settings import LocalSettings

_ROOM_TO_CONVERT = 1.6  # the weights, and their smaller copy


@attrs.frozen
class Store:
    """Finds a model's GGUF file, and downloads or converts it the first time."""

    _settings: LocalSettings
    _host: bea.Host
    _with_projector: bool = False
    """Also fetch the part of a vision model that reads pictures."""

    async def gguf(self, name: str) -> Path:
        """The model's file. The network is used only if it is not here yet."""
        try:
            source = await to_thread.run_sync(resolve, name)
            if isinstance(source, HubName):
                return await self._cached(source, f"{source.folder}--vision" if self._with_projector else source.folder)
            if found := await to_thread.run_sync(_gguf_at, source):
                return found
            return await self._cached(source, await to_thread.run_sync(folder_for, source))
        except OSError as error:
            cure = f"Check the free space and permissions of {error.filename or self._host.cache}."
            raise bea.BeaError(f"Could not store the model: {error.strerror}. {cure}") from None

    async def _cached(self, source: Path | HubName, name: str) -> Path:
        folder = self._host.cache / "models" / name
        while True:
            if found := await to_thread.run_sync(_gguf_at, folder):
                return found
            await anyio.Path(folder.parent).mkdir(parents=True, exist_ok=True)
            self._host.status(f"waiting for another Bea to fetch {name}")
            async with filelock.AsyncFileLock(folder.with_name(f"{name}.lock")):
                if not await to_thread.run_sync(_gguf_at, folder):
                    await self._make(source, folder)

    async def _make(self, source: Path | HubName, folder: Path) -> None:
        self._host.status(f"fetching {folder.name}")
        unfinished = folder.with_name(f"{folder.name}.partial")
        await anyio.Path(unfinished).mkdir(exist_ok=True)
        if isinstance(source, HubName):
            await self._fetch(source, unfinished)
        else:
            await self._convert(source, unfinished, source.name)
        await to_thread.run_sync(_publish, unfinished, folder)

    async def _fetch(self, source: HubName, folder: Path) -> None:
        if source.ready_build:
            try:
                await self._fetch_from(HubName(source.ready_build, source.choice), folder)
                return
            except ModelError as error:
                if error.fault != "refused":  # a mirror may serve only the original
                    raise
                await to_thread.run_sync(_delete_builds, folder)
        await self._fetch_from(source, folder)

    async def _fetch_from(self, source: HubName, folder: Path) -> None:
        title = source.repository.partition("/")[2]
        hub = Repository(source.repository, self._settings.hub_url.rstrip("/"), self._settings.hub_token)
        files = await hub.files()
        weights = source.pick(files)
        if weights[0].name.endswith(".gguf"):
            projectors = sorted((file for file in files if _is_projector(file.name)), key=lambda file: file.size)
            await self._download(
                hub, weights + projectors[:1] if self._with_projector else weights, folder, title, room=1
            )
            return
        for file in files:
            if file.path in DESCRIPTION:
                await hub.download(file, folder, lambda done: None)
        await to_thread.run_sync(read_description, folder)  # refuse before the gigabytes, not after
        await self._download(hub, weights, folder, title, room=_ROOM_TO_CONVERT)
        await self._convert(folder, folder, title)

    async def _download(self, hub: Repository, files: Sequence[HubFile], folder: Path, title: str, room: float) -> None:
        total = sum(file.size for file in files)
        before = 0
        await to_thread.run_sync(_check_room, folder, int(total * room))
        with showing(self._host, f"Downloading {title} ({in_words(total)}, once)") as advance:

            def progress(done: int) -> None:
                advance(before + done, total)

            for file in files:
                progress(0)
                await hub.download(file, folder, progress)
                before += file.size

    async def _convert(self, source: Path, folder: Path, title: str) -> None:
        with showing(self._host, f"Converting {title}") as advance:

            def progress(done: int, total: int) -> None:
                from_thread.check_cancelled()
                from_thread.run_sync(advance, done, total)

            await to_thread.run_sync(convert, source, folder / "model.gguf", progress)


def _gguf_at(path: Path) -> Path | None:
    """Of several shards, llama.cpp is given the first."""
    models = (file for file in path.glob("*.gguf") if not _is_projector(file.name))
    return path if path.is_file() else min(models, default=None)


def projector_beside(model: Path) -> Path | None:
    return min((file for file in model.parent.glob("*.gguf") if _is_projector(file.name)), default=None)


def _is_projector(name: str) -> bool:
    return "mmproj" in name and name.endswith(".gguf")


def _delete_builds(folder: Path) -> None:
    for file in folder.glob("*.gguf"):
        file.unlink()


def _check_room(folder: Path, needed: int) -> None:
    needed -= sum(file.stat().st_size for file in folder.iterdir())
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise bea.BeaError(
            f"Make room in {folder.parent}: the model needs {in_words(needed)}, and {in_words(free)} is free."
        )


def _publish(unfinished: Path, folder: Path) -> None:
    for file in unfinished.iterdir():
        if file.suffix == ".gguf":
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())
        else:
            file.unlink()
    shutil.rmtree(folder, ignore_errors=True)  # left empty by someone who deleted the model
    unfinished.rename(folder)
