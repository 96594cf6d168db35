"""The embedding model: fetched once, loaded off the event loop, and run on one thread."""

import os
import zlib
from collections.abc import Sequence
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
_LETTER = regex.compile(r"\p{L}")
_LATIN = regex.compile(r"\p{Latin}")
_TOKENIZER_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class Embedder:
    """Turns texts into vectors, once `load` has succeeded."""

    def __init__(self, name: str, cache: Path, home: Path) -> None:
        self.name = name
        self._folder = home / Path(name).expanduser()
        self.id = zlib.crc32(name.encode())
        self.ready = False
        self._cache = cache
        self._model: Any = None

    async def load(self, host: bea.Host) -> None:
        """Raises BeaError with the cause. fastembed does not download it: it retries for long, then hides the cause."""
        limiter = anyio.CapacityLimiter(1)
        folder = self._folder
        try:
            # Neither thread may be abandoned: one that is in native code when Python exits aborts it.
            repository, files = await anyio.to_thread.run_sync(self._describe, limiter=limiter)
            if repository:
                paths = [await host.download(repository, file, self._cache) for file in (*_TOKENIZER_FILES, *files)]
                folder = paths[0].parent
            await anyio.to_thread.run_sync(self._open, folder, limiter=limiter)
        except Exception as error:  # the tokenizer and the runtime each have their own
            first_line = str(error).strip().partition("\n")[0]
            cause = first_line.partition(". Check")[0][:200].rstrip(".") or type(error).__name__
            raise bea.BeaError(
                f"Recall is by keywords only, because the embedding model {self.name} did not load: {cause}. "
                "Check the connection and skills.memory.embedding_model."
            ) from None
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

        folder = self._folder
        for model in TextEmbedding.list_supported_models():
            if model["model"].casefold() == self.name.casefold():
                repository = None if folder.is_dir() else model["sources"]["hf"]
                return repository, [model["model_file"], *model["additional_files"]]
        file = _FILES[0] if self.name == ENGLISH else next((each for each in _FILES if (folder / each).exists()), "")
        if not file:
            raise ValueError("it is neither a model that fastembed lists nor a folder with model.onnx")
        TextEmbedding.add_custom_model(self.name, PoolingType.MEAN, True, ModelSource(hf=self.name), 384, file)
        return self._describe()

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
