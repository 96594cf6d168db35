import json
import shutil

import gguf
import numpy as np
import pytest

import bea
from bea_local.files.convert import convert


def tensors_of(file):
    return {each.name: gguf.dequantize(each.data, each.tensor_type) for each in gguf.GGUFReader(file).tensors}


def test_every_weight_of_every_shard_arrives(tiny_gguf, weights):
    tensors = tensors_of(tiny_gguf)
    assert len(tensors) == len(weights)
    for theirs, ours in [("embed_tokens", "token_embd"), ("layers.0.self_attn.v_proj", "blk.0.attn_v")]:
        np.testing.assert_allclose(tensors[f"{ours}.weight"], weights[f"model.{theirs}.weight"], atol=0.005)


@pytest.mark.parametrize("letter", "qk")
def test_the_halves_of_each_head_are_interleaved(tiny_gguf, weights, letter):
    source = weights[f"model.layers.0.self_attn.{letter}_proj.weight"]
    second_head = tensors_of(tiny_gguf)[f"blk.0.attn_{letter}.weight"][16:32]
    np.testing.assert_allclose(second_head[0::2], source[16:24], atol=0.005)
    np.testing.assert_allclose(second_head[1::2], source[24:32], atol=0.005)


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("config.json", {"model_type": "qwen3"}, "qwen3"),
        ("config.json", {"rope_scaling": {"factor": 8}}, "rotary"),
        ("tokenizer.json", {"pre_tokenizer": None}, "tokenizer"),
        ("tokenizer_config.json", {"chat_template": None}, "chat template"),
    ],
)
def test_a_model_that_would_come_out_wrong_is_refused(tiny_folder, tmp_path, file, change, cause):
    folder = shutil.copytree(tiny_folder, tmp_path / "model")
    (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | change))
    with pytest.raises(bea.BeaError, match=f"{cause}.*GGUF"):
        convert(folder, tmp_path / "out.gguf", print)


@pytest.mark.parametrize("kept", [3, 100, -1])
def test_cut_off_weights_are_named(tiny_folder, tmp_path, kept):
    shard = min(shutil.copytree(tiny_folder, tmp_path / "model").glob("*.safetensors"))
    shard.write_bytes(shard.read_bytes()[:kept])
    with pytest.raises(bea.BeaError, match=f"{shard.name} is damaged"):
        convert(shard.parent, tmp_path / "out.gguf", print)
