"""Kokoro and Piper, which run in this process.

Neither has a control for pitch, so each speaks slower by the pitch's factor and is played faster by it.
"""

import json
import threading
import zipfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import anyio
import numpy as np
from anyio.abc import TaskGroup

import bea
from bea_voice.audio import Samples, to_pcm
from bea_voice.hooks import Delivery, Sound, SpeechEngine
from bea_voice.languages import code
from bea_voice.loading import Loader, in_thread, open_onnx
from bea_voice.settings import KokoroSettings, PiperSettings

_KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
# For each language, eSpeak's name for it and a voice.
_KOKORO_LANGUAGES = {
    "en": ("en-us", "af_heart"),
    "es": ("es", "ef_dora"),
    "fr": ("fr-fr", "ff_siwis"),
    "hi": ("hi", "hf_alpha"),
    "it": ("it", "if_sara"),
    "ja": ("ja", "jf_alpha"),
    "pt": ("pt-br", "pf_dora"),
    "zh": ("cmn", "zf_xiaobei"),
}
_KOKORO_VOICES = """
    af_alloy af_aoede af_bella af_heart af_jessica af_kore af_nicole af_nova af_river af_sarah af_sky am_adam am_echo
    am_eric am_fenrir am_liam am_michael am_onyx am_puck am_santa bf_alice bf_emma bf_isabella bf_lily bm_daniel
    bm_fable bm_george bm_lewis ef_dora em_alex em_santa ff_siwis hf_alpha hf_beta hm_omega hm_psi if_sara im_nicola
    jf_alpha jf_gongitsune jf_nezumi jf_tebukuro jm_kumo pf_dora pm_alex pm_santa zf_xiaobei zf_xiaoni zf_xiaoxiao
    zf_xiaoyi zm_yunjian zm_yunxi zm_yunxia zm_yunyang
"""
_PIPER = "rhasspy/piper-voices"
_PIPER_VOICES = """
    en_US-ljspeech-medium de_DE-thorsten-medium es_ES-davefx-medium fr_FR-siwis-medium it_IT-paola-medium
    ko_KR-kss-medium nl_BE-nathalie-medium pl_PL-gosia-medium pt_BR-faber-medium ru_RU-irina-medium
    zh_CN-huayan-medium
"""
_ESPEAK_LOCK = threading.Lock()  # eSpeak, which both use, keeps its language in a global


class Kokoro(SpeechEngine):
    """This engine runs Kokoro-82M, which sounds better than Piper and needs more of the processor."""

    name = "kokoro"

    def __init__(self, settings: KokoroSettings, host: bea.Host) -> None:
        self._settings = settings
        self._host = host
        self._model: Any = None
        self._styles: dict[str, Samples] = {}

    def speaks(self, language: str) -> bool:
        return language in _KOKORO_LANGUAGES

    async def voices(self) -> Sequence[str]:
        return sorted(await in_thread(self._read_pack)) or _KOKORO_VOICES.split()

    async def load(self) -> None:
        self._styles = await in_thread(self._read_pack)
        await self._style(self._settings.voice)  # first, as it is small and the model is of no use without it
        own = self._settings.model
        path = own if own and own.is_file() else await self._host.download(_KOKORO, "onnx/model.onnx")
        self._model = await in_thread(self._open, path)

    async def synthesize(self, text: str, delivery: Delivery) -> Sound:
        accent, voice = _KOKORO_LANGUAGES[delivery.language]
        if delivery.language == code(self._settings.lang):
            voice = self._settings.voice
            if self._settings.lang.lower() == "en-gb":
                accent = "en-gb"
        style = await self._style(voice)
        speed = min(2.0, max(0.5, self._settings.speed * delivery.speed / delivery.pitch))

        def run() -> Sound:
            with _ESPEAK_LOCK:
                anyio.from_thread.check_cancelled()
                try:
                    samples, rate = self._model.create(text, style, speed, accent)
                except ValueError:  # its message spells the clause out in phonemes
                    raise bea.BeaError("It cannot pronounce a clause.") from None
            return Sound(to_pcm(samples), round(rate * delivery.pitch))

        return await in_thread(run)

    async def _style(self, voice: str) -> Samples:
        """Get the array that makes the model speak in this voice."""
        if voice not in self._styles:
            if voice not in _KOKORO_VOICES.split():
                raise bea.BeaError(f"It has no voice {voice}. See `bea voice voices kokoro`.")
            path = await self._host.download(_KOKORO, f"voices/{voice}.bin")
            self._styles[voice] = await in_thread(lambda: np.fromfile(path, np.float32).reshape(-1, 1, 256))
        return self._styles[voice]

    def _read_pack(self) -> dict[str, Samples]:
        path = self._settings.voices_file
        if path is None or not path.is_file():
            return {}
        if not zipfile.is_zipfile(path):
            raise bea.BeaError(f"{path} is not a pack of voices. Unset skills.voice.kokoro.voices_file.")
        with np.load(path) as pack:
            return dict(pack)

    def _open(self, path: Path) -> Any:
        from kokoro_onnx import Kokoro

        # The library insists on a pack, though it is handed each style.
        self._host.cache.mkdir(parents=True, exist_ok=True)
        empty = self._host.cache / "no-voices.npz"
        if not empty.exists():
            np.savez(empty)
        return Kokoro.from_session(open_onnx(path), str(empty))


class Piper(SpeechEngine):
    """This engine runs Piper, with one small model for each language, loaded when that is first spoken."""

    name = "piper"

    def __init__(self, settings: PiperSettings, host: bea.Host, tasks: TaskGroup) -> None:
        self._speed = settings.speed
        self._host = host
        # By language. The owner's voices replace the defaults, and of theirs the first for a language wins.
        self._names = {code(Path(name).name): name for name in (*_PIPER_VOICES.split(), *reversed(settings.voices))}
        self._first_language = next((code(Path(name).name) for name in settings.voices), "en")
        self._loaded: dict[str, Any] = {}
        # A clause that gives up on a voice must not end its download.
        self._loaders = {each: Loader(partial(self._load, each), host.clock, tasks) for each in self._names}

    def speaks(self, language: str) -> bool:
        return language in self._names

    async def voices(self) -> Sequence[str]:
        return list(self._names.values())

    async def load(self) -> None:
        hers = code(self._host.config.language)
        await self._voice(hers if hers in self._names else self._first_language)

    async def synthesize(self, text: str, delivery: Delivery) -> Sound:
        voice = await self._voice(delivery.language)

        def run() -> Sound:
            from piper import SynthesisConfig

            length = voice.config.length_scale * delivery.pitch / (self._speed * delivery.speed)
            with _ESPEAK_LOCK:
                anyio.from_thread.check_cancelled()
                chunks = voice.synthesize(text, SynthesisConfig(length_scale=length, volume=0.8))
                pcm = b"".join(chunk.audio_int16_bytes for chunk in chunks)
            return Sound(pcm, round(voice.config.sample_rate * delivery.pitch))

        return await in_thread(run)

    async def _voice(self, language: str) -> Any:
        loader = self._loaders[language]
        if not await loader.wait():
            raise bea.BeaError(loader.failure)
        return self._loaded[language]

    async def _load(self, language: str) -> None:
        path = await self._find(self._names[language])
        self._loaded[language] = await in_thread(open_piper, path)

    async def _find(self, name: str) -> Path:
        if name.endswith(".onnx"):
            return self._host.home / Path(name).expanduser()  # noqa: ASYNC240
        if name.count("-") != 2:
            raise bea.BeaError(f"A voice is named like en_US-ljspeech-medium, not {name}.")
        file = f"{code(name)}/{name.replace('-', '/')}/{name}.onnx"
        await self._host.download(_PIPER, file + ".json")
        return await self._host.download(_PIPER, file)


def open_piper(path: Path) -> Any:
    from piper import PiperConfig, PiperVoice

    config = json.loads(Path(f"{path}.json").read_bytes())
    return PiperVoice(open_onnx(path), PiperConfig.from_dict(config))
