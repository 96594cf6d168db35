"""Recordings of everyday lines in three of Piper's voices, whole or with a pause, clean or in noise."""

import random
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import onnxruntime
import platformdirs
from huggingface_hub import hf_hub_download
from piper import SynthesisConfig

from bea_voice.audio import HEARING_RATE as RATE
from bea_voice.audio import Samples, resample, silence
from bea_voice.engines.local import open_piper

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")
NOISE_DECIBELS = 15
# The judge's prompt and threshold were chosen on these lines and others, but on none of those below.
FITTED_ON = """
I think we should build the house next to the river.
Can you tell me what the weather is like tomorrow?
My sister is coming to visit us on Friday evening.
What do you want to play after this round?
I tried the new recipe and it was far too salty.
Please remind me to call the dentist in the morning.
How many diamonds do we need for a full set of armor?
The train was late again so I walked all the way home.
Do you remember the name of that song from yesterday?
We could watch a movie if nobody wants to play.
Tell me a story about a dragon who hates gold.
Why does my computer always freeze during the boss fight?
I have been learning the guitar for about three months.
Where did you put the iron that we found in the cave?
There is a strange noise coming from the kitchen.
Would you rather live in the mountains or by the sea?
The last episode was much better than I expected.
Give me three ideas for a birthday present.
Is it too late to start another game tonight?
Our team lost because the goalkeeper fell asleep.
""".strip().splitlines()
HELD_OUT = """
I left my umbrella on the bus this afternoon.
Could you read the last message in the chat for me?
The neighbors are painting their fence bright orange.
What is the fastest way to get to the village?
My cat knocked a glass of water onto the keyboard.
Let me know when the download has finished.
How long does it take to boil an egg properly?
We ran out of torches halfway down the tunnel.
Have you ever seen a horror film that made you laugh?
I want to change the music before the stream starts.
Explain the rules of chess like I am five years old.
Who was the first person to join the server today?
The coffee machine at work has been broken since Monday.
Should I buy the blue jacket or wait for the sale?
Somebody stole all the carrots from our garden.
Are you going to help me with this puzzle or not?
It took me four hours to finish the first level.
Write down that the meeting moved to half past nine.
Which planet would be the worst place for a holiday?
I never understood why people enjoy running in the rain.
My brother says that he can beat you at any game.
When did we last talk about the trip to Japan?
The battery in my headset is almost empty again.
Did anyone feed the horses while I was away?
Pick a number between one and a hundred.
I am thinking about moving to a smaller apartment.
What would you cook if you only had rice and eggs?
That bridge looks like it could collapse any minute.
Can we talk about something more cheerful for a while?
Tomorrow I have to get up before the sun rises.
""".strip().splitlines()


@attrs.frozen
class Recording:
    """Half a second of lead-in, the speech, and four seconds after it. Times are in seconds."""

    samples: Samples
    parts: list[tuple[str, float, float]]
    """Each stretch of speech: its words, start and end."""

    @property
    def end(self) -> float:
        return self.parts[-1][2]


def voice_file(name: str) -> Path:
    file = f"en/{name.replace('-', '/')}/{name}.onnx"
    hf_hub_download("rhasspy/piper-voices", file + ".json")
    return Path(hf_hub_download("rhasspy/piper-voices", file))


@cache
def _voice(name: str) -> Any:
    onnxruntime.set_seed(1)
    return open_piper(voice_file(name))


def spoken(text: str, voice: str, pace: float = 1.0) -> Samples:
    """Kept in the cache, so that each run hears the same take."""
    file = (
        platformdirs.user_cache_path("bea-benchmarks") / f"{sha256(f'{text} {voice} {pace}'.encode()).hexdigest()}.npy"
    )
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        np.save(file, _synthesize(text, voice, pace))
    return np.asarray(np.load(file), np.float32)


def _synthesize(text: str, voice: str, pace: float) -> Samples:
    chunks = list(_voice(voice).synthesize(text, SynthesisConfig(length_scale=pace, volume=0.6)))
    samples = resample(np.concatenate([chunk.audio_float_array for chunk in chunks]), chunks[0].sample_rate, RATE)
    audible = np.flatnonzero(np.abs(samples) > 0.015)
    return samples[audible[0] : audible[-1] + 1]


def record(line: str, number: int, *, paused: bool, noisy: bool) -> Recording:
    """A pause lasts 0.4 to 1.2 s and falls after a word drawn at random. Half are led up to as to a comma."""
    dice, words = random.Random(f"{line} {number}"), line.split()
    cut, gap, pace = dice.randint(2, len(words) - 2), dice.uniform(0.4, 1.2), dice.uniform(0.85, 1.1)
    texts = [" ".join(words[:cut]) + dice.choice(["", ","]), " ".join(words[cut:])] if paused else [line]
    pieces, parts, at = [], [], 0.0
    for text, before in zip(texts, (0.5, gap), strict=False):
        speech = spoken(text, VOICES[number % len(VOICES)], pace)
        pieces += [silence(before * RATE), speech]
        parts.append((text, at + before, at := at + before + len(speech) / RATE))
    samples = np.concatenate([*pieces, silence(4 * RATE)])
    if noisy:
        samples = in_noise(samples, number, pieces[1].std(), NOISE_DECIBELS)
    return Recording(samples.astype(np.float32), parts)


def in_noise(samples: Samples, seed: int, speech_level: float, decibels_below: float) -> Samples:
    return (samples + _pink(len(samples), seed) * speech_level * 10 ** (-decibels_below / 20)).astype(np.float32)


def _pink(length: int, seed: int) -> Samples:
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=length))
    noise = np.fft.irfft(spectrum / np.sqrt(np.fft.rfftfreq(length, 1 / RATE) + 50), length)
    return np.asarray(noise / noise.std(), np.float32)
