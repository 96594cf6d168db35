"""Real speech, from Piper with its randomness off, in a call that moves in step with the test's clock."""

import contextlib
import json
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import anyio
import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from piper import SynthesisConfig

import bea
import bea_voice
from bea.testing import harness
from bea_voice.audio import from_pcm, resample, silence, to_pcm
from bea_voice.engines.local import open_piper

RATE, STEP = 16_000, 512
PERSON, HERS = "en_US-ljspeech-medium", "en_US-john-medium"
ANA = bea.Author("call", "1", "Ana")
CONFIG = {
    "engines": ["recorded"],
    "outputs": ["call", "web"],
    "transcription.model": "openai/whisper-tiny",
    "transcription.language": "en",
    "turns.judge": False,
    "silences.fill": False,
}


@cache
def _piper(name):
    file = f"en/{name.replace('-', '/')}/{name}.onnx"
    hf_hub_download("rhasspy/piper-voices", file + ".json")
    return open_piper(Path(hf_hub_download("rhasspy/piper-voices", file)))


@cache
def _speech(text, voice=PERSON):
    chunks = list(_piper(voice).synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0, volume=0.6)))
    samples = resample(np.concatenate([chunk.audio_float_array for chunk in chunks]), chunks[0].sample_rate, RATE)
    audible = np.flatnonzero(np.abs(samples) > 0.01)
    return samples[audible[0] : audible[-1] + 1]


@pytest.fixture
def speech():
    """From words to samples at 16 kHz."""
    return _speech


class Recorded(bea_voice.SpeechEngine):
    """The same take every time, in a voice that is not the caller's."""

    name = "recorded"

    def __init__(self):
        self.asked = []

    async def synthesize(self, text, delivery):
        self.asked.append(text)
        return bea_voice.Sound(to_pcm(await anyio.to_thread.run_sync(_speech, text, HERS)), RATE)


class Call:
    """Models take no time by this clock, so a test gives the same result on any machine."""

    def __init__(self, her, voice, engine):
        self.her, self.voice, self.engine = her, voice, engine
        self.room = None
        self.played = {}
        self.echo = None
        """The impulse response from her output to the microphone."""

    def open(self, conversation="call:1", **options):
        room = self.voice.open_room(conversation, **{"rate": RATE, **options})
        self.room, self.played[room] = self.room or room, silence(0)
        return room

    async def play(self, samples, who=ANA):
        for start in range(0, len(samples), STEP):
            window = np.pad(samples[start : start + STEP], (0, max(0, start + STEP - len(samples))))
            if self.echo is not None:
                past = np.pad(self.played[self.room], (len(self.echo) + STEP, 0))[-len(self.echo) - STEP + 1 :]
                window = window + np.convolve(past, self.echo, "valid")
            if who:
                self.room.hear(who, to_pcm(window))
            for room, before in self.played.items():
                pcm = room.pull(STEP)
                self.played[room] = np.concatenate([before, from_pcm(pcm) if pcm else silence(STEP)])
            await self.her.advance(STEP / RATE)
            if any(room.floor.playback for room in self.played):
                await anyio.sleep(0.011)  # she looks at her outputs in real time
                await self.her.settle()

    async def say(self, text, who=ANA):
        await self.play(_speech(text), who)

    async def wait(self, seconds, who=ANA):
        """With `who=None` no packets come, as in a Discord call."""
        await self.play(silence(seconds * RATE), who)

    async def until(self, kind, count=1):
        for _ in range(2000):
            if len(self.events(kind)) >= count:
                return self.events(kind)[count - 1]
            await self.wait(STEP / RATE)
        raise AssertionError(f"No {kind} came. Notices: {self.notices}")

    def events(self, kind):
        return [event for event in self.her.events if event.type == kind]

    @property
    def heard(self):
        return [event.text.lower() for event in self.events("perception") if event.data["kind"] == "voice"]

    @property
    def notices(self):
        return [event.text for event in self.events("notice")]


@pytest.fixture
def call():
    """`async with call(settings under skills.voice) as call`, with one room open unless `room=None`."""

    @contextlib.asynccontextmanager
    async def start(settings=None, *, room=(), engines=(), skills=(), core=None, **more):
        engine = Recorded()

        class Engines:
            @bea.hookimpl(optionalhook=True)
            def speech_engines(self):
                return [engine, *engines]

        config = {f"skills.voice.{key}": value for key, value in (CONFIG | (settings or {})).items()}
        async with harness("voice", Engines, *skills, config=config | (core or {}), **more) as her:
            while not (voice := (await her.host.call("voice_service")).get("voice")):
                assert not her.status("voice").error
            call = Call(her, voice, engine)
            if room is not None:
                call.open(**dict(room))
                if call.room.listens:
                    await her.until(lambda: call.events("voice.listening") or call.notices, timeout=110)
                await her.settle()
            yield call

    return start


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        answer = self.server.answer
        if callable(answer):
            answer = answer(self.server.requests[-1][2])
        body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(answer if isinstance(answer, int) else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    """A speech service. Its `answer` is bytes, JSON or a status, or a function from the request's body to one."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests, server.answer = f"http://127.0.0.1:{server.server_port}", [], 500
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
