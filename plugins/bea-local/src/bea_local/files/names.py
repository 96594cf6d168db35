"""What a model's name means: a path, or a hub repository and which of its files."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import attrs

import bea
from bea_local.files.hub import HubFile

DESCRIPTION = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "preprocessor_config.json",
)
"""What safetensors weights need beside them."""

_ON_THE_HUB = re.compile(
    r"(?:(?:https://)?(?:huggingface|hf)\.co/)?(\w[\w.-]*/\w[\w.-]*)(?:[:/](?:(?:blob|resolve)/main/)?(.*))?"
)
_SHARD = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_BEST_FIRST = ("q4_k_m", "q4_0", "q5_k_m", "q8_0", "")
_READY_BUILDS = {
    "huggingfacetb/smollm3-3b": "ggml-org/SmolLM3-3B-GGUF",
    "huggingfacetb/smollm2-1.7b-instruct": "HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF",
    "huggingfacetb/smollm2-360m-instruct": "HuggingFaceTB/SmolLM2-360M-Instruct-GGUF",
}


@attrs.frozen
class HubName:
    """A model on the hub."""

    repository: str
    choice: str
    """A file, or a quantization such as Q8_0. Empty for the best there is."""

    @property
    def folder(self) -> str:
        return re.sub(r"[^\w.-]", "--", f"{self.repository}/{self.choice}".strip("/")).lower()

    @property
    def ready_build(self) -> str | None:
        """The repository of the GGUF that the model's makers point to. It is a third of the download."""
        return _READY_BUILDS.get(self.repository.lower())

    def pick(self, files: Sequence[HubFile]) -> list[HubFile]:
        """One GGUF with all of its shards, or else the safetensors weights."""
        builds = [file for file in files if file.path.endswith(".gguf") and "mmproj" not in file.path]
        preferences = [self.choice.lower()] if self.choice else _BEST_FIRST
        for wanted in preferences:
            if matching := [file for file in builds if wanted in file.path.lower()]:
                whole = _SHARD.sub("", min(matching, key=lambda file: (len(file.path), file.size)).path)
                return [file for file in builds if _SHARD.sub("", file.path) == whole]
        if self.choice:
            there = ", ".join(file.path for file in builds[:20]) or "no GGUF file"
            raise bea.BeaError(f"{self.repository} has no {self.choice}. It has {there}.")
        if weights := [file for file in files if re.fullmatch(r"model[\w-]*\.safetensors", file.path)]:
            return weights
        raise bea.BeaError(f"{self.repository} holds no GGUF or safetensors model. Name a GGUF repository.")


def resolve(name: str) -> Path | HubName:
    """A path that exists wins over the hub."""
    path = Path(name).expanduser()
    if path.exists():
        return path.resolve()
    match = _ON_THE_HUB.fullmatch(name)
    if match and not match[1].lower().endswith(".gguf"):
        return HubName(match[1], match[2] or "")
    raise bea.BeaError(
        f"There is no model at {path.absolute()}. Give a GGUF file's path, or a hub name as owner/model."
    )


def folder_for(source: Path) -> str:
    """For the conversion of a local folder. It changes when the weights do."""
    stamps = [(str(file), file.stat().st_mtime_ns) for file in sorted(source.glob("*.safetensors"))]
    return f"{source.name}--{hashlib.sha256(repr(stamps).encode()).hexdigest()[:12]}"
