"""llama.cpp's server, as a process of its own: loading a model holds the interpreter for seconds.

It reads its options as one line of JSON, prints its address, and runs until its input closes.
"""

import json
import os
import signal
import sys
from typing import Any

_GPU_BATCH_TOKENS = 512


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for Bea, who still has the cache to save
    import xllamacpp  # type: ignore[import-untyped]

    options = json.loads(sys.stdin.readline())
    if options["projector"] and hasattr(os, "nice"):
        os.nice(10)  # an answer that someone waits for gets the processor first
    cpu = xllamacpp.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_CPU
    accelerator = xllamacpp.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_ACCEL
    gpus = [each["description"] for each in xllamacpp.get_device_info() if each["type"] not in (cpu, accelerator)]
    parameters = xllamacpp.CommonParams()
    _configure(parameters, options, has_gpu=bool(gpus))
    server = xllamacpp.Server(parameters)
    print(json.dumps({"address": server.listening_address, "gpus": gpus}), flush=True)
    sys.stdin.read()
    os._exit(0)  # the server's destructor would wait for a reply that nobody reads


def _configure(parameters: Any, options: dict[str, Any], *, has_gpu: bool) -> None:
    parameters.model.path = options["file"]
    parameters.mmproj.path = options["projector"]
    parameters.model_alias = {"embedded"}  # the list of models needs no key, and would show the path
    parameters.verbosity = -1
    parameters.warmup = False
    parameters.fit_params = has_gpu  # as many layers go to the GPU as fit there
    parameters.cpuparams.n_threads = parameters.cpuparams_batch.n_threads = options["threads"]
    # A batch cannot be interrupted, so on a processor it is kept to about a second.
    parameters.n_batch = parameters.n_ubatch = _GPU_BATCH_TOKENS if has_gpu else max(32, 16 * options["threads"])

    parameters.n_parallel = options["slots"]
    parameters.n_ctx = options["context_tokens"]
    parameters.kv_unified = True
    parameters.cache_idle_slots = False
    parameters.cache_ram_mib = 0
    parameters.slot_save_path = options["cache_folder"] + os.sep

    parameters.hostnames = ["127.0.0.1"]
    parameters.api_keys = [options["key"]]
    parameters.cors_origins = "https://nobody.invalid"
    parameters.cors_credentials = parameters.ui = parameters.endpoint_slots = False
    parameters.n_threads_http = 2


if __name__ == "__main__":
    main()
