"""Moonshine, an English recognizer whose cost follows the length of the speech."""

import re
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import anyio
import numpy as np
from numpy.typing import NDArray

import bea
from bea_voice.audio import HEARING_RATE, Samples
from bea_voice.loading import in_thread, open_onnx
from bea_voice.recognizers.transcript import Transcript

FILES = ("onnx/encoder_model_quantized.onnx", "onnx/decoder_model_merged_quantized.onnx", "tokenizer.json")

_START, _END = 1, 2
_OLD_SPELLING = re.compile(r"\b([Tt]o)-(day|night|morrow)\b")  # as in old books
_WORD_START = "▁"
_UNSURE = 1.0  # the surprise at a word, from which on it had a chance of about a third
_TOKENS_A_SECOND = 8
_SPARE_TOKENS = 8
_PAD = HEARING_RATE // 10
# What is added to the log odds of the first token of a name, and of each further one.
_NAME_START, _NAME_GOES_ON = 2.0, 5.0

Scores = NDArray[np.float32]


class Moonshine:
    """This runs the model's ONNX build, and favours the names that are likely to be said."""

    def __init__(self, size: str, host: bea.Host, folder: Path | None) -> None:
        self._repository = f"onnx-community/moonshine-{size}-ONNX"
        self._host = host
        self._folder = folder
        self._busy = threading.Lock()

    async def load(self) -> None:
        await in_thread(self.open, *[await self._host.download(self._repository, file, self._folder) for file in FILES])

    def open(self, encoder: Path, decoder: Path, tokenizer: Path) -> None:
        """It blocks."""
        from tokenizers import Tokenizer

        self._encoder = open_onnx(encoder)
        self._decoder = open_onnx(decoder)
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        inputs = [each for each in self._decoder.get_inputs() if each.name.startswith("past")]
        self._no_past = {each.name: np.zeros((0, each.shape[1], 1, each.shape[3]), np.float32) for each in inputs}
        self.recognize(np.zeros(HEARING_RATE, np.float32), ())  # a model's first run is its slowest

    async def transcribe(self, samples: Samples, language: str, names: Sequence[str]) -> Transcript:
        def run() -> Transcript:
            with self._busy:
                return self.recognize(samples, names, anyio.from_thread.check_cancelled)

        return await in_thread(run)

    def recognize(self, samples: Samples, names: Sequence[str], check: Callable[[], None] = lambda: None) -> Transcript:
        """It blocks. `check` is called before each step, and raises if the speaker has gone on."""
        check()
        heard = self._encoder.run(None, {"input_values": np.pad(samples, (0, _PAD))[None]})[0]
        spellings = [self._tokenizer.encode(name, add_special_tokens=False).ids for name in names]
        past: dict[str, Any] = dict(self._no_past)
        tokens = [_START]
        surprises = []
        while tokens[-1] != _END and len(tokens) < _SPARE_TOKENS + _TOKENS_A_SECOND * len(samples) / HEARING_RATE:
            check()
            scores = self._next_scores(tokens, heard, past)
            token = int(_favouring(spellings, tokens, scores).argmax())
            surprises.append(-float(scores[token]))
            tokens.append(token)
        text = _OLD_SPELLING.sub(r"\1\2", self._tokenizer.decode(tokens)).replace(",,", ",")
        return Transcript(
            text, float(np.mean(surprises)), self._unsure_words(tokens[1:], surprises), marks_endings=False
        )

    def _unsure_words(self, tokens: Sequence[int], surprises: Sequence[float]) -> frozenset[str]:
        by_word: list[tuple[str, float]] = []
        for token, surprise in zip(tokens, surprises, strict=True):
            piece = self._tokenizer.id_to_token(token) or ""
            if piece.isalpha() and by_word:
                start, so_far = by_word.pop()
                by_word.append((start + piece, so_far + surprise))
            else:
                by_word.append((piece.removeprefix(_WORD_START), surprise))
        return frozenset(word for word, surprise in by_word if surprise > _UNSURE)

    def _next_scores(self, tokens: list[int], heard: Any, past: dict[str, Any]) -> Scores:
        """The log chance of each token. It brings `past`, the attention's cache, up to date."""
        is_first = len(tokens) == 1
        inputs = {
            "input_ids": np.array([tokens[-1:]]),
            "encoder_hidden_states": heard,
            "use_cache_branch": np.array([not is_first]),
        }
        logits, *present = self._decoder.run(None, inputs | past)
        past |= {name: cache for name, cache in zip(past, present, strict=True) if is_first or "decoder" in name}
        shifted = logits[0, -1] - logits[0, -1].max()
        scores: Scores = shifted - np.log(np.exp(shifted).sum())
        return scores


def _favouring(spellings: Sequence[Sequence[int]], tokens: Sequence[int], scores: Scores) -> Scores:
    bonus = np.zeros_like(scores)
    for spelling in spellings:
        for length, token in enumerate(spelling):
            if length == 0:
                bonus[token] = max(bonus[token], _NAME_START)
            elif tokens[-length:] == spelling[:length]:
                bonus[token] = _NAME_GOES_ON
    return scores + bonus
