"""Getting a model's file from Hugging Face."""

import io
import os
from pathlib import Path
from typing import Any

import anyio

from bea._contract.errors import BeaError
from bea._core.host.progress import Progress

_WORTH_SHOWING_BYTES = 1_000_000


async def download(progress: Progress, repository: str, file: str, folder: Path | None) -> Path:
    label = f"Downloading {repository.partition('/')[2]}: {Path(file).name}"
    shown = False

    def report(done: float, total: float) -> None:
        nonlocal shown
        shown = done < total
        progress.report(label, done, total)

    def fetch() -> str:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from tqdm import tqdm

        class Bar(tqdm):  # type: ignore[type-arg]
            """The hub's own would draw over her terminal."""

            def __init__(self, *, total: int | None = None, initial: int = 0, **ignored: Any) -> None:
                super().__init__(total=total, initial=initial, file=io.StringIO())

            def display(self, msg: str | None = None, pos: int | None = None) -> None:
                if self.total and self.total > _WORTH_SHOWING_BYTES:
                    anyio.from_thread.run_sync(report, self.n, self.total)

            def update(self, n: float | None = 1) -> bool | None:
                anyio.from_thread.check_cancelled()
                return super().update(n)

        if isinstance(cached := try_to_load_from_cache(repository, file, folder), str):
            return cached
        return hf_hub_download(repository, file, cache_dir=folder, tqdm_class=Bar)

    try:
        return Path(await anyio.to_thread.run_sync(fetch, abandon_on_cancel=True))
    except Exception as error:
        status = getattr(getattr(error.__cause__ or error, "response", None), "status_code", None)
        cause = f"status {status}" if status else type(error).__name__
        raise BeaError(
            f"{file} of {repository} could not be downloaded ({cause}). Check its name, the network and the disk."
        ) from error
    finally:
        if shown:
            report(0, 0)
