"""Putting the sidecar and its libraries in the cache."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import anyio
from anyio.streams.text import TextReceiveStream
from filelock import FileLock, Timeout

import bea

SOURCE = Path(__file__).parent.parent / "sidecar"
_FILES = ("package.json", "package-lock.json", "tsconfig.json", "furnace.json", "src/**/*.ts")
_OLDEST_NODE = 20
_INSTALL_SECONDS = 1800
_UNUSED_SECONDS = 30 * 86400
_GET_NODE = "Install Node.js 22 or newer from https://nodejs.org, then restart Bea."


async def find_node() -> str:
    node = await anyio.to_thread.run_sync(shutil.which, "node")
    if not node:
        raise bea.ConfigError(f"The headless body needs Node.js, which is not on the PATH. {_GET_NODE}")
    answer = await anyio.run_process([node, "--version"], check=False)
    version = answer.stdout.decode().strip()
    major = re.match(r"v(\d+)", version)
    if not major or int(major[1]) < _OLDEST_NODE:
        raise bea.ConfigError(f"Node.js {version} is too old for the headless body. {_GET_NODE}")
    return node


def folder_for(cache: Path, view: bool) -> Path:
    """A checkout that has had `npm ci` runs in place. Otherwise each edition of the sidecar has a folder."""
    if (SOURCE / "node_modules").is_dir():
        return SOURCE
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in _sources())).hexdigest()[:12]
    return cache / "minecraft" / (f"{digest}-view" if view else digest)


def is_ready(folder: Path) -> bool:
    return folder == SOURCE or (folder / "ready").exists()


async def install(host: bea.Host, view: bool = False) -> Path:
    """Returns the folder to run in. An install that was cut short starts again."""
    folder = await anyio.to_thread.run_sync(folder_for, host.cache, view)
    if is_ready(folder):
        if folder != SOURCE:
            await anyio.Path(folder, "ready").touch()  # it is in use
        return folder
    await find_node()
    await anyio.Path(folder).mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "lock", thread_local=False)  # homes share the cache
    try:
        with anyio.fail_after(_INSTALL_SECONDS):
            while not _try_to_acquire(lock):  # noqa: ASYNC110
                await anyio.sleep(1)
            if not is_ready(folder):
                await anyio.to_thread.run_sync(_copy_sources, folder)
                await _npm_ci(host, folder, view)
                await anyio.to_thread.run_sync(_finish, folder)
    except TimeoutError:
        raise bea.BeaError("npm did not install the headless body in 30 minutes. Check the network.") from None
    finally:
        lock.release()
    return folder


def _try_to_acquire(lock: FileLock) -> bool:
    try:
        lock.acquire(timeout=0)
    except Timeout:
        return False
    return True


def _sources() -> list[Path]:
    return sorted(file for pattern in _FILES for file in SOURCE.glob(pattern))


def _copy_sources(folder: Path) -> None:
    for file in _sources():
        copy = folder / file.relative_to(SOURCE)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


async def _npm_ci(host: bea.Host, folder: Path, view: bool) -> None:
    npm = shutil.which("npm")
    if not npm:
        raise bea.ConfigError(f"The headless body is installed by npm, which is not on the PATH. {_GET_NODE}")
    left_out = ["dev"] if view else ["dev", "peer"]
    locked = json.loads(await anyio.Path(folder, "package-lock.json").read_bytes())["packages"].values()
    total = sum(not any(package.get(kind) for kind in [*left_out, "optional"]) for package in locked)
    command = [npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=http"]
    command += [f"--omit={kind}" for kind in left_out]
    # Her keys are left out.
    variables = {name: value for name, value in os.environ.items() if host.redact(value) == value}
    fetched = 0
    output = ""
    succeeded = False
    label = f"Installing {host.config.persona.possessive} Minecraft body"
    host.progress(label, 0, total)
    try:
        async with await anyio.open_process(
            command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT
        ) as process:
            assert process.stdout
            async for text in TextReceiveStream(process.stdout, errors="replace"):
                fetched += text.count("npm http")
                output = (output + text)[-4000:]
                host.progress(label, min(fetched, total - 1), total)
        succeeded = process.returncode == 0
    finally:
        done = total if succeeded else 0  # a total of 0 says that it was given up
        host.progress(label, done, done)
    if not succeeded:
        cause = " ".join(re.findall(r"npm (?:error|ERR!) (.+)", output)[:3])
        raise bea.BeaError(f"npm could not install the headless body. Check the network and the disk. It said: {cause}")


def _finish(folder: Path) -> None:
    for edition in (folder / "node_modules/minecraft-data/minecraft-data/data/bedrock").glob("[0-9]*"):
        shutil.rmtree(edition)  # 400 MB for another game
    (folder / "ready").touch()
    for mark in folder.parent.glob("*/ready"):  # earlier editions, unless another home still runs one
        if time.time() - mark.stat().st_mtime > _UNUSED_SECONDS:
            mark.unlink()
            shutil.rmtree(mark.parent, ignore_errors=True)
