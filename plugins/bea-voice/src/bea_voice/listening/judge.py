"""Whether English words make a whole sentence, by how much a small language model expects a full stop after them.

A transcript's own punctuation cannot tell: Whisper closes whatever it is given, as in "How many do we?".
"""

import threading
from typing import Any

import anyio
import numpy as np

import bea
from bea_voice.listening.convert import LLAMA, fetch_converted
from bea_voice.loading import in_thread

_MODEL = "HuggingFaceTB/SmolLM2-135M"
_DIALOGUE = "A: Hi!\nB: Hello.\nA: "
_LAST_TOKENS = 48
_LIKELY = 0.45


class SentenceJudge:
    """This asks SmolLM2 how likely a sentence is to end after the words that were heard."""

    def __init__(self, host: bea.Host) -> None:
        self._host = host
        self._model: Any = None
        self._tokenizer: Any = None
        self._stops: list[int] = []
        self._busy = threading.Lock()

    async def load(self) -> None:
        folder = await fetch_converted(self._host, _MODEL, LLAMA)

        def open_model() -> None:
            from ctranslate2 import Generator
            from tokenizers import Tokenizer

            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            vocabulary = self._tokenizer.get_vocab().items()
            self._stops = [id for token, id in vocabulary if token[0] in ".?!" and not token.startswith("..")]
            self._model = Generator(str(folder), compute_type="int8", intra_threads=1)

        await in_thread(open_model)

    async def is_whole(self, text: str) -> bool:
        def chance_of_a_stop() -> float:
            ids = self._tokenizer.encode(_DIALOGUE + text.rstrip(".?!\"'”’ ")).ids[-_LAST_TOKENS:]
            with self._busy:
                anyio.from_thread.check_cancelled()
                scores = np.array(self._model.forward_batch([ids]))[0, -1]
            odds = np.exp(scores - scores.max())
            return float(odds[self._stops].sum() / odds.sum())

        return await in_thread(chance_of_a_stop) >= _LIKELY
