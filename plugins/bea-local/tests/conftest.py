import hashlib
import json
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import gguf
import numpy as np
import pytest

from bea.testing import harness
from bea_local.files.convert import convert

WIDTH, HEADS = 64, 4
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def _write_safetensors(file, tensors):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in tensors.items():
        raw = (values.astype("<f4").view("<u4") >> 16).astype("<u2").tobytes()
        header[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": [len(data), len(data + raw)]}
        data += raw
    encoded = json.dumps(header).encode()
    file.write_bytes(struct.pack("<Q", len(encoded)) + encoded + data)


@pytest.fixture(scope="session")
def weights():
    """Of a one-layer Llama that knows nothing, so it writes at random whatever a grammar allows."""
    random = np.random.default_rng(1)
    shapes = {f"layers.0.mlp.{name}_proj": (WIDTH, WIDTH) for name in ("gate", "up", "down")}
    shapes |= {f"layers.0.self_attn.{name}_proj": (WIDTH, WIDTH) for name in "qo"}
    shapes |= {f"layers.0.self_attn.{name}_proj": (WIDTH // 2, WIDTH) for name in "kv"}
    shapes |= dict.fromkeys(("norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"), WIDTH)
    shapes["embed_tokens"] = (259, WIDTH)
    return {f"model.{name}.weight": random.normal(0, 0.1, shape) for name, shape in shapes.items()}


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory, weights):
    """As transformers saves it, in two shards. A byte's token is its value."""
    folder = tmp_path_factory.mktemp("tiny")
    vocabulary = {letter: byte for byte, letter in gguf.vocab.bytes_to_unicode().items()} | {"zz": 256}
    special = ["<|im_start|>", "<|im_end|>"]
    documents = {
        "config.json": {
            "model_type": "llama",
            "hidden_size": WIDTH,
            "intermediate_size": WIDTH,
            "num_hidden_layers": 1,
            "num_attention_heads": HEADS,
            "num_key_value_heads": HEADS // 2,
            "max_position_embeddings": 16384,
            "rms_norm_eps": 1e-5,
            "vocab_size": 259,
            "bos_token_id": 257,
            "eos_token_id": 258,
        },
        "tokenizer.json": {
            "model": {"vocab": vocabulary, "merges": [["z", "z"]]},
            "added_tokens": [{"id": 257 + n, "content": t, "special": True} for n, t in enumerate(special)],
            "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
        },
        "tokenizer_config.json": {"chat_template": TEMPLATE},
    }
    for name, document in documents.items():
        (folder / name).write_text(json.dumps(document))
    for shard in (0, 1):
        file = folder / f"model-0000{shard + 1}-of-00002.safetensors"
        _write_safetensors(file, dict(list(weights.items())[shard::2]))
    return folder


@pytest.fixture(scope="session")
def tiny_gguf(tmp_path_factory, tiny_folder):
    file = tmp_path_factory.mktemp("converted") / "tiny.gguf"
    convert(tiny_folder, file, lambda done, total: None)
    return file


@pytest.fixture
async def her(tmp_path):
    async with harness() as running:
        running.host.cache = tmp_path / "cache"
        yield running


class Hub(ThreadingHTTPServer):
    """The two routes of the Hugging Face hub that are used, with one repository, `acme/tiny`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), HubHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.downloads = []
        self.token = None
        self.fault = None
        """What happens halfway through the next download: cut, damage or stall. After a cut, the hub is down."""
        self.stalled, self.closing = threading.Event(), threading.Event()


class HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, name = self.server, self.path.removeprefix("/acme/tiny/resolve/main/")
        if hub.fault == "down":
            return
        if hub.token and self.headers["Authorization"] != f"Bearer {hub.token}":
            self.send_error(401)
        elif self.path.startswith("/api/models/acme/tiny/tree/main"):
            entries = [
                {"type": "file", "path": path, "size": len(data), "oid": "0"}
                | {"lfs": {"oid": hashlib.sha256(data).hexdigest(), "size": len(data), "pointerSize": 130}}
                for path, data in hub.files.items()
            ]
            self.answer(200, json.dumps([*entries, {"type": "directory", "path": "onnx", "oid": "0"}]).encode())
        elif name in hub.files:
            start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
            hub.downloads.append((name, start))
            fault, hub.fault = hub.fault, "down" if hub.fault == "cut" else None
            self.answer(206 if start else 200, hub.files[name][start:], fault, start)
        else:
            self.send_error(404)

    def answer(self, status, body, fault=None, start=0):
        self.send_response(status)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{start + len(body) - 1}/{start + len(body)}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        first, second = body[: len(body) // 2], body[len(body) // 2 :]
        self.wfile.write(first)
        if fault == "stall":
            self.server.stalled.set()
            self.server.closing.wait()
        elif fault != "cut":
            self.wfile.write(second[::-1] if fault == "damage" else second)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE", 2**20)
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.closing.set()
        server.shutdown()
