"""Word errors of the default recognizer beside Whisper base, clean and in noise: `words.py [FOLDER]`.

The synthetic speech is 30 everyday lines. For real people, give a folder into which these Debian packages are unpacked
(`apt-get download`, then `dpkg -x`): pocketsphinx-testdata, asterisk-core-sounds-en and asterisk-core-sounds-en-g722.
Lines with numbers are left out, since either recognizer may write them as digits.
"""

import gzip
import random
import re
import sys
import time
from pathlib import Path

import anyio
import av
import numpy as np
from _speech import HELD_OUT, in_noise, record
from rapidfuzz.distance import Levenshtein

import bea
from bea.testing import harness
from bea_voice.audio import HEARING_RATE as RATE
from bea_voice.audio import Samples, from_pcm
from bea_voice.recognizers.moonshine import Moonshine
from bea_voice.recognizers.transcript import Recognizer
from bea_voice.recognizers.whisper import LocalWhisper
from bea_voice.settings import TranscriptionSettings

Clips = list[tuple[str, Samples]]
_NUMBERS = re.compile(r"(?i)[\d\[(#*]|\b(zero|one|two|three|four|five|six|seven|eight|nine|hundred)\b")
_PROMPTS = 40
_NOISE_DECIBELS = 10


def read(path: Path) -> Samples:
    resampler = av.AudioResampler("s16", "mono", RATE)
    with av.open(str(path), format=path.suffix[1:]) as file:
        frames = [piece for frame in file.decode(audio=0) for piece in resampler.resample(frame)]
    return from_pcm(b"".join(frame.to_ndarray().tobytes() for frame in frames))


def real_people(folder: Path) -> Clips:
    """Telephone prompts by Allison Smith, and a LibriVox volunteer who reads Jane Austen."""
    prompts = gzip.decompress((folder / "usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz").read_bytes())
    sounds = folder / "usr/share/asterisk/sounds/en_US_f_Allison"
    files = [(text, sounds / f"{name}.g722") for name, text in re.findall(r"(?m)^(\S+): (.*)$", prompts.decode())]
    files = [(text, file) for text, file in files if 4 <= len(text.split()) <= 20 and not _NUMBERS.search(text)]
    files = random.Random(1).sample([each for each in files if each[1].exists()], _PROMPTS)
    book = folder / "usr/share/pocketsphinx/test/data/librivox"
    passages = re.findall(r"<s> (.*) </s> \((.*)\)", (book / "transcription").read_text())
    return [(text, read(file)) for text, file in (*files, *((text, book / f"{name}.wav") for text, name in passages))]


def words_of(text: str) -> list[str]:
    return re.findall(r"[a-z0-9']+", text.lower())


async def measure(name: str, recognizer: Recognizer, clips: Clips) -> None:
    errors, began = 0, time.perf_counter()
    for text, samples in clips:
        heard = await recognizer.transcribe(samples, "en", ())
        errors += Levenshtein.distance(words_of(text), words_of(heard.text))
    words = sum(len(words_of(text)) for text, _ in clips)
    print(
        f"  {name}: {errors} errors in {words} words, {1000 * (time.perf_counter() - began) / len(clips):.0f} ms each"
    )


async def main(folder: str = "") -> None:
    lines = [(line, number) for number, line in enumerate(HELD_OUT) if not _NUMBERS.search(line)]
    recordings = [(line, record(line, number, paused=False, noisy=False)) for line, number in lines]
    sets = {"Synthetic": [(line, each.samples[RATE // 2 : round(each.end * RATE)]) for line, each in recordings]}
    if folder:
        sets["Real"] = real_people(Path(folder))
    async with harness(clock=bea.Clock()) as her:
        recognizers: dict[str, Recognizer] = {
            "Moonshine base": Moonshine("base", her.host, None),
            "Whisper base": LocalWhisper(TranscriptionSettings(model="openai/whisper-base"), her.host),
        }
        for recognizer in recognizers.values():
            await recognizer.load()
        for kind, clips in sets.items():
            clean = [(text, np.pad(samples, (RATE // 4, RATE // 10))) for text, samples in clips]
            noisy = [
                (text, in_noise(each, seed, each.std(), _NOISE_DECIBELS)) for seed, (text, each) in enumerate(clean)
            ]
            for condition, heard in (("clean", clean), ("in noise", noisy)):
                print(f"{kind}, {condition}:", flush=True)
                for name, recognizer in recognizers.items():
                    await measure(name, recognizer, heard)


if __name__ == "__main__":
    anyio.run(main, *sys.argv[1:])
