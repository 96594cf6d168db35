"""Turning a SmolLM or SmolVLM model's safetensors into GGUF, one tensor at a time and without torch."""

import json
import math
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import gguf
import numpy as np
from gguf import GGMLQuantizationType as Precision
from numpy.typing import NDArray

import bea

_CURE = "Name a GGUF build of the model instead."
_VISION_FAMILY = "idefics3"
_VISION_TENSORS = ("model.vision_model.", "model.connector.")
_FOUR_BITS_FROM = 1_000_000_000  # weights; a smaller model loses too much at four bits
_MAX_HEADER_BYTES = 100_000_000  # the format's own limit
_ROWS_AT_ONCE = 2048
_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


@attrs.frozen
class _Tensor:
    """Where one tensor lies in a safetensors file."""

    name: str
    file: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]

    def read(self) -> NDArray[Any]:
        stored = np.fromfile(self.file, _STORED_AS[self.dtype], math.prod(self.shape), offset=self.offset)
        return stored.reshape(self.shape)

    def widen(self, stored: NDArray[Any]) -> NDArray[np.float32]:
        if self.dtype == "BF16":  # the upper half of a float32, which numpy has no type for
            return (stored.astype(np.uint32) << 16).view(np.float32)
        return stored.astype(np.float32)


@attrs.frozen
class _Family:
    """Models that convert alike."""

    architecture: gguf.MODEL_ARCH
    tokenizer_steps: tuple[str, ...]
    tokenizer_name: str
    """What llama.cpp calls that way of splitting text."""


_FAMILIES = {
    "llama": _Family(gguf.MODEL_ARCH.LLAMA, ("Digits", "ByteLevel"), "smollm"),
    "smollm3": _Family(gguf.MODEL_ARCH.SMOLLM3, ("Split", "ByteLevel"), "smaug-bpe"),
}


@attrs.frozen
class Description:
    """What a model's folder says of it, beside the weights.

    Attributes:
        config: that of the language model.
        whole: for a vision model, the config of which that is a part.
    """

    config: dict[str, Any]
    tokenizer: dict[str, Any]
    tokenizer_settings: dict[str, Any]
    chat_template: str
    whole: dict[str, Any] | None = None

    @property
    def family(self) -> _Family:
        return _FAMILIES[self.config["model_type"]]


def read_description(folder: Path) -> Description:
    """Raises BeaError for a model that cannot be converted."""

    def read(name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((folder / name).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            raise bea.BeaError(f"{folder / name} is missing or is not a JSON object. {_CURE}") from None

    config, tokenizer, settings = read("config.json"), read("tokenizer.json"), read("tokenizer_config.json")
    template_file = folder / "chat_template.jinja"
    template = template_file.read_text("utf-8") if template_file.exists() else settings.get("chat_template")
    description = Description(config, tokenizer, settings, template if isinstance(template, str) else "")
    if config.get("model_type") == _VISION_FAMILY:
        special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
        language = config["text_config"] | {"eos_token_id": special[settings["eos_token"]]}
        whole = config | {"preprocessor": read("preprocessor_config.json")}
        description = attrs.evolve(description, config=language, whole=whole)
    _check_convertible(description)
    return description


def _check_convertible(description: Description) -> None:
    """Refuse what would convert into a model that talks nonsense."""
    config = description.config
    steps = (description.tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    if config.get("model_type") not in _FAMILIES:
        obstacle = f"its architecture is {config.get('model_type', 'unknown')}, not {' or '.join(_FAMILIES)}"
    elif config.get("rope_scaling"):
        obstacle = "it scales its rotary embeddings"
    elif tuple(step["type"] for step in steps) != description.family.tokenizer_steps:
        obstacle = "its tokenizer is not of SmolLM's kind"
    elif not description.chat_template:
        obstacle = "it has no chat template"
    else:
        return
    raise bea.BeaError(f"This model cannot be converted: {obstacle}. {_CURE}")


def convert(folder: Path, target: Path, progress: Callable[[int, int], None]) -> None:
    """`progress` hears the weights done and their total, often, and may raise to stop the work."""
    description = read_description(folder)
    tensors = [tensor for file in sorted(folder.glob("*.safetensors")) for tensor in _list_tensors(file)]
    if not tensors:
        raise bea.BeaError(f"{folder} holds no safetensors weights. {_CURE}")
    total = sum(math.prod(tensor.shape) for tensor in tensors)
    done = 0

    def advance(weights: int) -> None:
        nonlocal done
        progress(done, total)
        done += weights

    if description.whole:
        vision = description.whole["vision_config"]
        names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, vision["num_hidden_layers"])
        seeing = [tensor for tensor in tensors if tensor.name.startswith(_VISION_TENSORS)]
        with closing(gguf.GGUFWriter(target.with_name(f"mmproj-{target.name}"), "clip")) as writer:
            _describe_projector(writer, description.whole)
            _write_tensors(writer, seeing, names, _Tensor.read, total, advance)
        talking = [tensor for tensor in tensors if tensor not in seeing]
        tensors = [attrs.evolve(tensor, name=tensor.name.replace("text_model.", "")) for tensor in talking]

    config = description.config
    architecture = description.family.architecture
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    with closing(gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])) as writer:
        _describe_network(writer, config)
        _describe_tokenizer(writer, description)
        _write_tensors(writer, tensors, names, partial(_in_ggml_order, config=config), total, advance)


def _write_tensors(
    writer: gguf.GGUFWriter,
    tensors: Sequence[_Tensor],
    names: gguf.TensorNameMap,
    read: Callable[[_Tensor], NDArray[Any]],
    total_weights: int,
    advance: Callable[[int], None],
) -> None:
    for tensor in tensors:
        name = names.get_name(tensor.name, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise bea.BeaError(f"This model cannot be converted: {tensor.name} is unknown. {_CURE}")
        precision = _precision(tensor, total_weights)
        size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, precision))
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, precision)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for tensor in tensors:
        stored = read(tensor)
        pieces = []
        for rows in np.array_split(stored, math.ceil(len(stored) / _ROWS_AT_ONCE)):
            advance(rows.size)
            pieces.append(gguf.quantize(tensor.widen(rows), _precision(tensor, total_weights)))
        writer.write_tensor_data(np.concatenate(pieces))


def _list_tensors(file: Path) -> Iterator[_Tensor]:
    damaged = bea.BeaError(f"{file} is damaged or incomplete. Download it again.")
    try:
        with file.open("rb") as stream:
            (length,) = struct.unpack("<Q", stream.read(8))
            header = json.loads(stream.read(min(length, _MAX_HEADER_BYTES)))
    except (struct.error, ValueError):
        raise damaged from None
    for name, entry in header.items():
        if name == "__metadata__" or name.endswith("inv_freq"):  # llama.cpp works the frequencies out
            continue
        if entry["dtype"] not in _STORED_AS:
            raise bea.BeaError(f"This model cannot be converted: its weights are {entry['dtype']}. {_CURE}")
        start, end = (8 + length + offset for offset in entry["data_offsets"])
        if end > file.stat().st_size:
            raise damaged
        yield _Tensor(name, file, start, entry["dtype"], tuple(entry["shape"]))


def _precision(tensor: _Tensor, weights: int) -> Precision:
    if len(tensor.shape) == 1 or tensor.shape[-1] % 32:  # quantization works on blocks of 32
        return Precision.F32
    if "position_embedding" in tensor.name:  # it is added, not multiplied
        return Precision.F32
    in_a_layer = ".layers." in tensor.name
    return Precision.Q4_0 if in_a_layer and weights >= _FOUR_BITS_FROM else Precision.Q8_0


def _in_ggml_order(tensor: _Tensor, config: dict[str, Any]) -> NDArray[Any]:
    """Transformers rotates a head's first half against its second; ggml rotates neighbours."""
    stored = tensor.read()
    if ".q_proj." not in tensor.name and ".k_proj." not in tensor.name:
        return stored
    halves = np.arange(len(stored)).reshape(-1, 2, _head_size(config) // 2)
    return stored[halves.transpose(0, 2, 1).ravel()]


def _head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config.get("num_key_value_heads", config["num_attention_heads"]))
    writer.add_key_length(_head_size(config))
    writer.add_value_length(_head_size(config))
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base((config.get("rope_parameters") or config).get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _describe_projector(writer: gguf.GGUFWriter, whole: dict[str, Any]) -> None:
    vision = whole["vision_config"]
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(whole["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(whole["scale_factor"])
    writer.add_vision_image_size(vision["image_size"])
    writer.add_vision_preproc_image_size(vision["image_size"])  # one tile, where its own 17 would take a minute
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(vision["intermediate_size"])
    writer.add_vision_block_count(vision["num_hidden_layers"])
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(vision["layer_norm_eps"])
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean(whole["preprocessor"]["image_mean"])
    writer.add_vision_image_std(whole["preprocessor"]["image_std"])


def _describe_tokenizer(writer: gguf.GGUFWriter, description: Description) -> None:
    config, tokenizer = description.config, description.tokenizer
    entries = {id_: (text, gguf.TokenType.NORMAL) for text, id_ in tokenizer["model"]["vocab"].items()}
    for token in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        entries[token["id"]] = (token["content"], kind)
    rows = [entries.get(id_, (f"[PAD{id_}]", gguf.TokenType.UNUSED)) for id_ in range(config["vocab_size"])]
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(description.family.tokenizer_name)
    writer.add_token_list([text for text, _ in rows])
    writer.add_token_types([kind for _, kind in rows])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(bool(description.tokenizer_settings.get("add_bos_token")))
    writer.add_chat_template(description.chat_template)
