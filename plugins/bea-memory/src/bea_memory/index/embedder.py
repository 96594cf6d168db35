"""The embedding model: fetched once, loaded off the event loop, and run on one thread."""

import io
import os
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import anyio
import numpy as np
import regex
from numpy.typing import NDArray

import bea
from bea_memory.settings import ENGLISH

Vectors = NDArray[np.float32]

_MAX_CHARACTERS = 1000
_LETTER, _LATIN = regex.compile(r"\p{L}"), regex.compile(r"\p{Latin}")
_WORTH_SHOWING_BYTES = 5_000_000
_TOKENIZER_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class Embedder:
    def __init__(self, name: str, cache: Path) -> None:
        self.name = name
        self.id = zlib.crc32(name.encode())
        self.ready = False
        self._cache = cache
        self._model: Any = None

    async def load(self, progress: Callable[[str, float, float], None] = lambda label, done, total: None) -> None:
        """Raises BeaError with the cause. `progress` is as `Host.progress`."""
        limiter, downloading = anyio.CapacityLimiter(1), False

        def report(done: float, total: float) -> None:
            nonlocal downloading
            downloading = done < total
            progress("Downloading the embedding model", done, total)

        try:
            repository, files = await anyio.to_thread.run_sync(self._describe, limiter=limiter)
            # Only the download may be abandoned: a thread that is in native code when Python exits aborts it.
            folder = await anyio.to_thread.run_sync(
                self._fetch, repository, files, report, abandon_on_cancel=True, limiter=limiter
            )
            await anyio.to_thread.run_sync(self._open, folder, limiter=limiter)
        except Exception as error:  # the hub, the tokenizer and the runtime each have their own
            cause = str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
            raise bea.BeaError(
                f"Recall is by keywords only, because the embedding model {self.name} did not load: {cause}. "
                "Check the connection and skills.memory.embedding_model."
            ) from None
        finally:
            if downloading:
                report(0, 0)
        self.ready = True

    def reads(self, text: str) -> bool:
        """To the English model, any two texts in another script look alike."""
        letters = len(_LETTER.findall(text))
        return bool(letters) and (self.name != ENGLISH or 2 * len(_LATIN.findall(text)) > letters)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """It blocks. One text at a time, since a quantized model's result depends on the rest of its batch."""
        if not texts:
            return np.zeros((0, 0), np.float32)
        vectors = self._model.embed([text[:_MAX_CHARACTERS] for text in texts], batch_size=1)
        return unit(np.array(list(vectors), np.float32))

    def _describe(self) -> tuple[str | None, list[str]]:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        folder = Path(self.name).expanduser()
        for model in TextEmbedding.list_supported_models():
            if model["model"].casefold() == self.name.casefold():
                repository = None if folder.is_dir() else model["sources"]["hf"]
                return repository, [model["model_file"], *model["additional_files"]]
        file = _FILES[0] if self.name == ENGLISH else next((each for each in _FILES if (folder / each).exists()), "")
        if not file:
            raise ValueError("it is neither a model that fastembed lists nor a folder with model.onnx")
        TextEmbedding.add_custom_model(self.name, PoolingType.MEAN, True, ModelSource(hf=self.name), 384, file)
        return self._describe()

    def _fetch(self, repository: str | None, files: list[str], report: Callable[[float, float], None]) -> Path:
        """Not left to fastembed, which retries for long and then hides the cause."""
        if repository is None:
            return Path(self.name).expanduser()
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from tqdm import tqdm

        class Bar(tqdm):  # type: ignore[type-arg]
            """The hub's own would draw over her terminal."""

            def __init__(self, total: int | None = None, initial: int = 0, **style: Any) -> None:
                super().__init__(total=total, initial=initial, file=io.StringIO())

            def display(self, msg: str | None = None, pos: int | None = None) -> None:
                if self.total and self.total > _WORTH_SHOWING_BYTES:
                    anyio.from_thread.run_sync(report, self.n, self.total)

        needed = [*_TOKENIZER_FILES, *files]
        paths = [try_to_load_from_cache(repository, file, self._cache) for file in needed]
        if not all(isinstance(path, str) for path in paths):
            paths = [hf_hub_download(repository, file, cache_dir=self._cache, tqdm_class=Bar) for file in needed]
        return Path(str(paths[0])).parent

    def _open(self, folder: Path) -> None:
        from fastembed import TextEmbedding

        self._model = TextEmbedding(self.name, str(self._cache), threads=1, specific_model_path=str(folder))
        self.embed(["ready"])


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def pack(vector: Vectors) -> bytes:
    """A byte for each dimension. Only the direction matters, so the scale is not kept."""
    return bytes(np.round(vector * (127 / max(np.abs(vector).max(), 1e-9))).astype(np.int8))


def unpack(blobs: Sequence[bytes]) -> Vectors:
    return unit(np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), -1).astype(np.float32))
