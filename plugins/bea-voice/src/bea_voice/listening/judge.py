"""Whether English words make a whole sentence, by how much a small language model expects a stop or a comma after them.

A transcript's own punctuation cannot tell: Whisper closes whatever it is given, as in "How many do we?".
"""

import re
import threading
from typing import Any

import anyio
import numpy as np

import bea
from bea_voice.loading import in_thread
from bea_voice.recognizers.convert import LLAMA, fetch_converted

_MODEL = "HuggingFaceTB/SmolLM2-135M"
# One sentence to a line, so that it expects an end where one is possible. Without short ones it doubts all of those.
_EXAMPLES = """Things people say:
I lost my keys at the station yesterday.
Okay.
Can you help me move this table?
Why not?
We were going to leave early but the bus never came.
Good idea.
"""
_LAST_TOKENS = 48
_LIKELY = 0.5
_LIKELY_IF_SHORT = 0.3
_SHORT_WORDS = 3


class SentenceJudge:
    """This asks SmolLM2 how likely a sentence is to end after the words that were heard."""

    def __init__(self, host: bea.Host) -> None:
        self._host = host
        self._model: Any = None
        self._tokenizer: Any = None
        self._examples: list[str] = []
        self._stops: list[int] = []
        self._busy = threading.Lock()

    async def load(self) -> None:
        folder = await fetch_converted(self._host, _MODEL, LLAMA)

        def open_model() -> None:
            from ctranslate2 import Generator
            from tokenizers import Tokenizer

            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._examples = self._tokenizer.encode(_EXAMPLES).tokens
            vocabulary = self._tokenizer.get_vocab().items()
            self._stops = [id for token, id in vocabulary if token[0] in ".?!,;" and not token.startswith("..")]
            self._model = Generator(str(folder), compute_type="int8", intra_threads=1)

        await in_thread(open_model)
        await self.is_whole("Hello.")  # its first run is its slowest

    async def is_whole(self, text: str) -> bool:
        def chance_of_a_stop() -> float:
            tokens = self._tokenizer.encode(_without_halts(text)).tokens[-_LAST_TOKENS:]
            with self._busy:
                anyio.from_thread.check_cancelled()
                (result,) = self._model.generate_batch(
                    [tokens],
                    static_prompt=self._examples,  # it is read once, and kept
                    max_length=1,
                    include_prompt_in_result=False,
                    return_logits_vocab=True,
                    end_token=[],
                )
            scores = np.array(result.logits[0][0]).ravel()
            odds = np.exp(scores - scores.max())
            return float(odds[self._stops].sum() / odds.sum())

        needed = _LIKELY_IF_SHORT if len(text.split()) <= _SHORT_WORDS else _LIKELY
        return await in_thread(chance_of_a_stop) >= needed


def _without_halts(text: str) -> str:
    """A recognizer marks a pause in mid-sentence as in "How many do we... need?"."""
    return re.sub(r"(?:\.\.\.|[.?!…])(?= [a-z])", "", text).rstrip(".?!,\"'”’ ")
