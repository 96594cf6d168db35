"""Models as their makers publish them, turned into the format that CTranslate2 runs. It needs no torch."""

import json
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import bea
from bea_voice.loading import in_thread

_TIMESTAMP_SECONDS = 0.02


@attrs.frozen
class Recipe:
    """This says how to convert one kind of model: `reads` are files that it needs, and `keeps` those that it copies."""

    build: Callable[[Path], Any]
    """From the folder of downloads to CTranslate2's description of the model."""
    reads: Sequence[str]
    keeps: Sequence[str]


def converted_folder(host: bea.Host, repository: str, root: Path | None = None) -> Path:
    return (root or host.cache / "voice") / repository.replace("/", "--")


async def fetch_converted(host: bea.Host, repository: str, recipe: Recipe, root: Path | None = None) -> Path:
    """Give the folder of the converted model. It is downloaded and converted only the first time."""
    target = converted_folder(host, repository, root)
    if not target.is_dir():
        files = [await host.download(repository, file, root) for file in (*recipe.keeps, *recipe.reads)]
        label = f"Converting {repository}"
        host.progress(label, 0, 1)
        try:
            await in_thread(_convert, recipe, files[0].parent, target)
        finally:
            host.progress(label, 1, 1)
    return target


def _convert(recipe: Recipe, source: Path, target: Path) -> None:
    spec = recipe.build(source)
    spec.validate()
    spec.optimize(quantization="float16")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:  # so that it appears whole or not at all
        draft = Path(scratch, "model")
        draft.mkdir()
        spec.save(str(draft))
        for name in recipe.keeps:
            shutil.copyfile(source / name, draft / name)
        if not target.exists():  # another Bea may share the cache
            draft.rename(target)


def _tokens(source: Path) -> list[str]:
    from tokenizers import Tokenizer

    ids = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    return sorted(ids, key=ids.__getitem__)


def _whisper_spec(source: Path) -> Any:
    from ctranslate2.specs import WhisperSpec
    from safetensors import safe_open

    shape = json.loads((source / "config.json").read_bytes())
    rules = json.loads((source / "generation_config.json").read_bytes())
    sizes = [shape[f"{half}_{size}"] for half in ("encoder", "decoder") for size in ("layers", "attention_heads")]
    spec = WhisperSpec(*sizes)
    tokens = _tokens(source)
    with safe_open(source / "model.safetensors", "numpy") as weights:
        _fill_whisper(spec, weights)
    unlisted = [f"<|{step * _TIMESTAMP_SECONDS:.2f}|>" for step in range(shape["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens + unlisted)
    spec.config.suppress_ids = rules.get("suppress_tokens", [])
    spec.config.suppress_ids_begin = rules.get("begin_suppress_tokens", [])
    spec.config.lang_ids = sorted(rules.get("lang_to_id", {}).values())
    return spec


def _fill_whisper(spec: Any, weights: Any) -> None:
    """Copy each weight from its name in Transformers to its place in CTranslate2's description."""
    names = set(weights.keys())

    def tensor(name: str) -> Any:
        return weights.get_tensor(f"model.{name}")

    def norm(part: Any, name: str) -> None:
        part.gamma, part.beta = tensor(f"{name}.weight"), tensor(f"{name}.bias")

    def dense(part: Any, *fused: str) -> None:
        matrices = {name: tensor(f"{name}.weight") for name in fused}
        biases = [
            tensor(f"{name}.bias") if f"model.{name}.bias" in names else np.zeros(len(matrix), matrix.dtype)
            for name, matrix in matrices.items()
        ]
        part.weight, part.bias = np.concatenate(list(matrices.values())), np.concatenate(biases)

    def attention(part: Any, name: str, *groups: list[str]) -> None:
        norm(part.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(part.linear, groups, strict=True):
            dense(linear, *(f"{name}.{each}_proj" for each in group))

    for half in ("encoder", "decoder"):
        stack = getattr(spec, half)
        stack.position_encodings.encodings = tensor(f"{half}.embed_positions.weight")
        norm(stack.layer_norm, f"{half}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{half}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", ["q", "k", "v"], ["out"])
            if half == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", ["q"], ["k", "v"], ["out"])
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            dense(layer.ffn.linear_0, f"{name}.fc1")
            dense(layer.ffn.linear_1, f"{name}.fc2")
    dense(spec.encoder.conv1, "encoder.conv1")
    dense(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = tensor("decoder.embed_tokens.weight")


def _llama_spec(source: Path) -> Any:
    from ctranslate2.specs import Activation, TransformerDecoderModelSpec
    from safetensors import deserialize

    shape = json.loads((source / "config.json").read_bytes())
    weights = dict(deserialize((source / "model.safetensors").read_bytes()))  # type: ignore[no-untyped-call]

    def tensor(name: str) -> Any:
        raw = weights.pop(f"model.{name}.weight")  # bfloat16, which numpy lacks, is the top half of a float32
        return (np.frombuffer(raw["data"], "<u2").astype("<u4") << 16).view("<f4").reshape(raw["shape"])

    spec = TransformerDecoderModelSpec.from_config(
        shape["num_hidden_layers"],
        shape["num_attention_heads"],
        num_heads_kv=shape["num_key_value_heads"],
        activation=Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=shape["rope_theta"],
    )
    stack = spec.decoder
    stack.scale_embeddings = False
    stack.embeddings.weight = stack.projection.weight = tensor("embed_tokens")
    stack.layer_norm.gamma = tensor("norm")
    for number, layer in enumerate(stack.layer):
        name, attention, ffn = f"layers.{number}", layer.self_attention, layer.ffn
        attention.layer_norm.gamma = tensor(f"{name}.input_layernorm")
        attention.linear[0].weight = np.concatenate([tensor(f"{name}.self_attn.{each}_proj") for each in "qkv"])
        attention.linear[1].weight = tensor(f"{name}.self_attn.o_proj")
        ffn.layer_norm.gamma = tensor(f"{name}.post_attention_layernorm")
        for linear, each in ((ffn.linear_0, "gate"), (ffn.linear_0_noact, "up"), (ffn.linear_1, "down")):
            linear.weight = tensor(f"{name}.mlp.{each}_proj")
    tokens = _tokens(source)
    spec.register_vocabulary(tokens)
    spec.config.bos_token = spec.config.eos_token = spec.config.unk_token = tokens[0]
    spec.config.layer_norm_epsilon = shape["rms_norm_eps"]
    return spec


WHISPER = Recipe(
    _whisper_spec,
    reads=("config.json", "generation_config.json", "model.safetensors"),
    keeps=("preprocessor_config.json", "tokenizer.json"),
)
LLAMA = Recipe(_llama_spec, reads=("config.json", "model.safetensors"), keeps=("tokenizer.json",))
